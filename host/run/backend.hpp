#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cuda/runtime/devices.hpp"

namespace kiln {

struct Backend {
  std::optional<cuda::Device> gpu;
  std::int64_t free_gpu_bytes = 0;
  int sharers = 1;  ///< The ranks whose engines are in the same memory.

  std::string name() const { return gpu ? "cuda" : "cpu"; }
  std::string device() const;
  /// For people: the device, and its threads or number.
  std::string description() const;
};

/// `wanted` is "auto", "cuda" or "cpu". Without a device number, the ranks on one machine take
/// its GPUs in turn.
Backend choose_backend(const std::string& wanted, std::optional<int> device, int local_rank,
                       int local_ranks);

}  // namespace kiln
