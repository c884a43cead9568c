#include "cuda/runtime/devices.hpp"

#include "cuda/runtime/check.hpp"

namespace kiln::cuda {

int count_devices() {
  int driver_version = 0;
  check(cudaDriverGetVersion(&driver_version));
  if (driver_version == 0) return 0;
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorNoDevice || status == cudaErrorStubLibrary) return 0;
  check(status);
  return count;
}

Device describe_device(int index) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, index));
  return {.index = index,
          .name = properties.name,
          .capability = 10 * properties.major + properties.minor,
          .multiprocessors = properties.multiProcessorCount,
          .total_bytes = static_cast<std::int64_t>(properties.totalGlobalMem)};
}

std::int64_t open_device(int index) {
  check(cudaSetDevice(index));
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  return static_cast<std::int64_t>(free);
}

}  // namespace kiln::cuda
