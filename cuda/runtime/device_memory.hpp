#pragma once

#include <cuda_runtime_api.h>

#include <memory>

#include "cuda/runtime/memory.hpp"

namespace kiln::cuda {

/// One GPU's memory and the stream that its kernels run on. Making it selects that GPU for the
/// calling thread.
class DeviceMemory final : public Memory {
 public:
  explicit DeviceMemory(int device);

  cudaStream_t stream() const { return work_.get(); }

  Allocation allocate(std::size_t bytes) override;
  void clear(void* target, std::size_t bytes) override;
  void upload(void* target, const void* source, std::size_t bytes) override;
  void download(void* target, const void* source, std::size_t bytes) override;
  void wait() override;
  const void* view(const void* source, std::size_t bytes) override;

 private:
  using Stream = std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)>;
  static Stream make_stream(int device);

  int device_;
  Stream work_;
  Stream viewing_;
  Allocation pinned_{nullptr, nullptr};
  std::size_t pinned_bytes_ = 0;
};

}  // namespace kiln::cuda
