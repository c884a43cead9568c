#include "cuda/runtime/device_memory.hpp"

#include "cuda/runtime/check.hpp"

namespace kiln::cuda {

DeviceMemory::DeviceMemory(int device)
    : device_(device), work_(make_stream(device)), viewing_(make_stream(device)) {}

DeviceMemory::Stream DeviceMemory::make_stream(int device) {
  check(cudaSetDevice(device));
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

Memory::Allocation DeviceMemory::allocate(std::size_t bytes) {
  void* pointer = nullptr;
  check(cudaMalloc(&pointer, bytes));
  return {pointer, [](void* allocated) { cudaFree(allocated); }};
}

void DeviceMemory::clear(void* target, std::size_t bytes) {
  check(cudaMemsetAsync(target, 0, bytes, stream()));
}

// From pageable memory, the call returns once the driver has staged the bytes.
void DeviceMemory::upload(void* target, const void* source, std::size_t bytes) {
  check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyHostToDevice, stream()));
}

void DeviceMemory::download(void* target, const void* source, std::size_t bytes) {
  check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDeviceToHost, stream()));
  wait();
}

void DeviceMemory::wait() { check(cudaStreamSynchronize(stream())); }

const void* DeviceMemory::view(const void* source, std::size_t bytes) {
  check(cudaSetDevice(device_));
  if (bytes > pinned_bytes_) {
    void* pointer = nullptr;
    check(cudaMallocHost(&pointer, bytes));
    pinned_ = {pointer, [](void* allocated) { cudaFreeHost(allocated); }};
    pinned_bytes_ = bytes;
  }
  check(cudaMemcpyAsync(pinned_.get(), source, bytes, cudaMemcpyDeviceToHost, viewing_.get()));
  check(cudaStreamSynchronize(viewing_.get()));
  return pinned_.get();
}

}  // namespace kiln::cuda
