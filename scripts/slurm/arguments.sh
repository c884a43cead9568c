# shellcheck shell=bash
# What `array` and `nodes` share.

# Prints the calling script's opening comment.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$0" >&2
  exit 2
}

# Sets sbatch_options to the arguments before `--`, and command to those after it.
split_arguments() {
  sbatch_options=()
  while (($#)) && [[ $1 != -- ]]; do
    sbatch_options+=("$1")
    shift
  done
  (($# > 2)) || usage
  command=("${@:2}")
  if ! command -v "${command[0]}" >/dev/null; then
    echo "${command[0]} is not on the PATH" >&2
    exit 2
  fi
}
