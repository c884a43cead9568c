#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>

#include "cuda/runtime/check.hpp"
#include "cuda/runtime/memory.hpp"

// Owners of the CUDA runtime's objects, on the calling thread's device.
namespace kiln::cuda {

using Stream = std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)>;
using Event = std::unique_ptr<CUevent_st, cudaError_t (*)(cudaEvent_t)>;

inline Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

/// For ordering, not for timing.
inline Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return {event, cudaEventDestroy};
}

inline Memory::Allocation allocate_pinned(std::size_t bytes) {
  void* pointer = nullptr;
  check(cudaMallocHost(&pointer, bytes));
  return {pointer, [](void* allocated) { cudaFreeHost(allocated); }};
}

}  // namespace kiln::cuda
