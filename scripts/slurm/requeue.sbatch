#!/usr/bin/env bash
# A job that outlasts the time limit:  sbatch requeue.sbatch kiln-wave job.toml [OPTION...]
#
# Before each limit it writes a checkpoint and goes back into the queue, until it is done. The
# scripts `nodes` and `array` submit it too.
#SBATCH --job-name=kiln
#SBATCH --cpus-per-task=4 --gres=gpu:1
#SBATCH --time=4:00:00 --signal=USR1@120
#SBATCH --requeue --open-mode=append

launch=(srun --cpus-per-task="$SLURM_CPUS_PER_TASK")
options=(--backend "${KILN_BACKEND:-cuda}")
if ((${SLURM_NTASKS:-1} > 1)); then
  # --wait ends the other ranks if one is killed.
  launch+=(--mpi="${SLURM_MPI_TYPE:-pmix}" --wait=60)
fi
if [[ -n ${KILN_SHARDS:-} ]]; then
  # Not SLURM_ARRAY_TASK_COUNT, which shrinks when only some tasks are submitted again.
  options+=(--shard "$SLURM_ARRAY_TASK_ID/$KILN_SHARDS")
  options+=(-o "${KILN_RESULT%.h5}.$SLURM_ARRAY_TASK_ID-of-$KILN_SHARDS.h5")
fi

"${launch[@]}" "$@" "${options[@]}"
status=$?

if ((status == 75)); then
  # By its plain ID, one task of an array would requeue them all.
  scontrol requeue "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}"
fi
# A shard that needs attention is written, so the merge may follow. The merge exits 3 in its place.
if ((status == 3)) && [[ -n ${KILN_SHARDS:-} ]]; then
  exit 0
fi
exit "$status"
