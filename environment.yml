# All that Kiln needs to build, from conda-forge and without root. scripts/setup uses this where it
# cannot use apt. Python packages are in requirements.txt, as segyio here pins an old Python.
name: kiln
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc_linux-64>=12,<16 # CUDA 13 rejects GCC 16.
  - gxx_linux-64>=12,<16
  - sysroot_linux-64=2.28
  - cuda-version=13.0
  - cuda-nvcc
  - cuda-cudart-dev
  - cuda-cudart-static
  - cuda-cccl
  - cuda-nvrtc-dev
  - libcurand-dev
  - cmake>=3.25
  - ninja
  - ccache
  - catch2
  - cli11
  - eigen
  - fmt
  - hdf5
  - libdeflate
  - libpng
  - libsndfile
  - libtiff
  - mpfr
  - nlohmann_json
  - openmpi
  - segyio
  - tomlplusplus
  - xxhash
  - zlib
