# shellcheck shell=bash
# What `array` and `nodes` share.

refuse() {
  echo "$(basename "$0"): $*" >&2
  exit 2
}

# Prints the calling script's opening comment.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$0" >&2
  exit 2
}

# Sets sbatch_options to the arguments before `--`, and command to those after it. The program gets
# its full path, since --export may leave the job without this PATH.
split_arguments() {
  sbatch_options=()
  while (($#)) && [[ $1 != -- ]]; do
    sbatch_options+=("$1")
    shift
  done
  (($# > 2)) || usage
  command=("${@:2}")
  command[0]=$(type -P "$2") || refuse "$2 is not on the PATH"
  [[ ${command[0]} == /* ]] || command[0]=$PWD/${command[0]}
}

# drop_options PATTERN ARGUMENT...
# Sets kept to the arguments without the options that match, and without those options' values.
drop_options() {
  local pattern=$1
  kept=()
  shift
  while (($#)); do
    if [[ $1 != *=* && $1 =~ ^($pattern)$ ]]; then
      (($# == 1)) || shift
    elif [[ ! ${1%%=*} =~ ^($pattern)$ && ! ${1:0:2} =~ ^($pattern)$ ]]; then
      kept+=("$1")
    fi
    shift
  done
}
