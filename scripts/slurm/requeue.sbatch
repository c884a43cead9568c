#!/usr/bin/env bash
# A job that outlasts the time limit:  sbatch requeue.sbatch kiln-wave job.toml [OPTION...]
#
# Before each limit it writes a checkpoint and goes back into the queue, until it is done. The
# scripts `nodes` and `array` submit it too.
#SBATCH --job-name=kiln
#SBATCH --cpus-per-task=4 --gres=gpu:1
#SBATCH --time=4:00:00 --signal=USR1@120
#SBATCH --requeue --open-mode=append

shards=
if [[ $1 == --shards ]]; then
  # From `array`. SLURM_ARRAY_TASK_COUNT would shrink when only some tasks are submitted again.
  shards=$2 index=$SLURM_ARRAY_TASK_ID
  set -- "${@:4}" --shard "$index/$shards" -o "${3%.h5}.$index-of-$shards.h5"
fi
# Naming the backend makes a missing GPU an error.
[[ " $* " == *" --backend"[\ =]* ]] || set -- "$@" --backend cuda

launch=(srun --export=ALL --cpus-per-task="$SLURM_CPUS_PER_TASK")
if ((${SLURM_NTASKS:-1} > 1)); then
  # --wait ends the other ranks if one is killed.
  launch+=(--mpi="${SLURM_MPI_TYPE:-pmix}" --wait=60)
fi

"${launch[@]}" "$@"
status=$?

if ((status == 75)); then
  # By its plain ID, one task of an array would requeue them all.
  scontrol requeue "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}"
fi
# A shard that needs attention is written, so the merge may follow. The merge exits 3 in its place.
if ((status == 3)) && [[ -n $shards ]]; then
  exit 0
fi
exit "$status"
