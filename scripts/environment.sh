# shellcheck shell=bash
# Source this to put the executables, and what scripts/setup installed, on the PATH.
kiln_root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

if [[ -d $kiln_root/.conda ]]; then
  export PATH=$kiln_root/.conda/bin:$PATH CMAKE_PREFIX_PATH=$kiln_root/.conda
  CC=$kiln_root/.conda/bin/$(uname -m)-conda-linux-gnu-gcc
  export CC CXX=${CC%gcc}g++ CUDAHOSTCXX=${CC%gcc}g++
fi
export PATH=$kiln_root/build/bin:$kiln_root/.venv/bin:$PATH:/usr/local/cuda/bin
unset kiln_root
