#!/usr/bin/env bash
# One job on one GPU:  sbatch one-gpu.sbatch kiln-wave job.toml [OPTION...]
#
# Two minutes before the time limit it writes a checkpoint and exits 75. Submit it again to go on.
#SBATCH --job-name=kiln
#SBATCH --ntasks=1 --cpus-per-task=4 --gres=gpu:1
#SBATCH --time=4:00:00 --signal=USR1@120
#SBATCH --open-mode=append

# Naming the backend makes a missing GPU an error.
[[ " $* " == *" --backend"[\ =]* ]] || set -- "$@" --backend cuda
# Only a step that srun starts gets the signal.
srun --export=ALL --cpus-per-task="$SLURM_CPUS_PER_TASK" "$@"
