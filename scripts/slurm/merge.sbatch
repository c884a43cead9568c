#!/usr/bin/env bash
# Joins the shards that `array` submits:  merge.sbatch KILN SHARDS RESULT.h5 [--overwrite]
#SBATCH --job-name=kiln-merge
#SBATCH --ntasks=1 --cpus-per-task=2 --time=1:00:00
#SBATCH --kill-on-invalid-dep=yes --open-mode=append

kiln=$1 count=$2 result=$3
shards=()
for ((index = 0; index < count; ++index)); do
  shards+=("${result%.h5}.$index-of-$count.h5")
done
"$kiln" merge "${shards[@]}" -o "$result" "${@:4}"
