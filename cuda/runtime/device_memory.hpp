#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <vector>

#include "cuda/runtime/handles.hpp"
#include "cuda/runtime/memory.hpp"

namespace kiln::cuda {

/// One GPU's memory and the stream that its kernels run on. Making it selects that GPU for the
/// calling thread.
class DeviceMemory final : public Memory {
 public:
  explicit DeviceMemory(int device);

  cudaStream_t stream() const { return work_.get(); }

  /// Pins a few buffers, through which that many threads then feed large uploads. The driver alone
  /// stages pageable memory on one thread, at a fraction of the bus's rate.
  void stage_uploads(int threads);

  Allocation allocate(std::size_t bytes) override;
  void clear(void* target, std::size_t bytes) override;
  void upload(void* target, const void* source, std::size_t bytes) override;
  void download(void* target, const void* source, std::size_t bytes) override;
  void wait() override;
  const void* view(const void* source, std::size_t bytes) override;

 private:
  void upload_share(std::size_t thread, std::byte* target, const std::byte* source,
                    std::size_t bytes);

  int device_;
  Stream work_;
  Stream viewing_;
  Allocation pinned_{nullptr, nullptr};
  std::size_t pinned_bytes_ = 0;
  Allocation staging_{nullptr, nullptr};
  std::vector<Event> slot_sent_;  ///< Two slots for each thread.
};

}  // namespace kiln::cuda
