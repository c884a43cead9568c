#pragma once

#include <cuda_runtime_api.h>

#include <stdexcept>
#include <string>

namespace kiln::cuda {

/// Throws, with the call site, unless a CUDA call succeeded.
inline void check(cudaError_t status, const char* file = __builtin_FILE(),
                  int line = __builtin_LINE()) {
  if (status == cudaSuccess) return;
  const std::string path = file;
  throw std::runtime_error(std::string("GPU error: ") + cudaGetErrorString(status) + " (" +
                           path.substr(path.rfind('/') + 1) + ":" + std::to_string(line) + ")");
}

}  // namespace kiln::cuda
