#include <stdexcept>

#include "cuda/runtime/devices.hpp"

namespace kiln::cuda {

int count_devices() { return 0; }

Device describe_device(int /*index*/) { throw std::logic_error("this build has no CUDA"); }

std::int64_t open_device(int /*index*/) { throw std::logic_error("this build has no CUDA"); }

}  // namespace kiln::cuda
