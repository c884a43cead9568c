#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kiln::cuda {

#ifdef KILN_WITH_CUDA
inline constexpr bool built_in = true;
#else
inline constexpr bool built_in = false;
#endif

struct Device {
  int index = 0;
  std::string name;
  int capability = 0;  ///< 90 for sm_90.
  int multiprocessors = 0;
  std::int64_t total_bytes = 0;
};

/// Zero where there is no GPU or no driver. Throws where there is one that does not work.
int count_devices();

Device describe_device(int index);

/// Creates the device's context, and returns the bytes that are then free on it.
std::int64_t open_device(int index);

}  // namespace kiln::cuda
