#!/usr/bin/env bash
# Joins the shards that `array` submits. Its argument is the path of `kiln`.
#SBATCH --job-name=kiln-merge
#SBATCH --ntasks=1 --cpus-per-task=2 --time=1:00:00
#SBATCH --kill-on-invalid-dep=yes --open-mode=append

"$1" merge "${KILN_RESULT%.h5}".*-of-"$KILN_SHARDS".h5 -o "$KILN_RESULT"
