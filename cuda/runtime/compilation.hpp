#pragma once

#include <string>
#include <vector>

namespace kiln {

struct Compilation {
  std::string binary;  ///< Empty if the source has errors.
  std::string log;
};

namespace cuda {

/// Compiles CUDA C++ with NVRTC, which needs no GPU, to machine code for that compute capability.
/// For one that NVRTC does not know, it gives PTX, which the driver then translates.
Compilation compile(const std::string& source, int capability, std::vector<std::string> options);

}  // namespace cuda
}  // namespace kiln
