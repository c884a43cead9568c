#include "host/run/backend.hpp"

#include "host/core/error.hpp"
#include "host/core/machine.hpp"
#include "host/core/text.hpp"

namespace kiln {

std::string Backend::device() const { return gpu ? gpu->name : processor_name(); }

std::string Backend::description() const {
  if (gpu) return fmt::format("GPU {} ({})", gpu->index, device());
  return fmt::format("the CPU ({}, {})", device(), format_count(thread_count(), "thread"));
}

Backend choose_backend(const std::string& wanted, std::optional<int> device, int local_rank,
                       int local_ranks) {
  if (wanted == "cpu") {
    if (device) refuse("--device chooses a GPU, so it cannot go with --backend cpu");
    return {.sharers = local_ranks};
  }
  const int count = cuda::count_devices();
  if (count == 0) {
    if (wanted == "auto" && !device) return {.sharers = local_ranks};
    fail("a GPU was asked for, but {}",
         cuda::built_in ? "none is visible to this process" : "this build has no CUDA");
  }
  const int index = device.value_or(local_rank % count);
  if (index >= count)
    refuse("--device {}: this process sees {}, numbered from 0", index, format_count(count, "GPU"));
  return {cuda::describe_device(index), cuda::open_device(index),
          device ? local_ranks : (local_ranks - index + count - 1) / count};
}

}  // namespace kiln
