#include "cuda/runtime/device_memory.hpp"

#include <algorithm>
#include <cstring>
#include <future>

#include "cuda/runtime/check.hpp"

namespace kiln::cuda {
namespace {

constexpr std::size_t slot_bytes = std::size_t{1} << 20;

Stream make_stream_on(int device) {
  check(cudaSetDevice(device));
  return make_stream();
}

}  // namespace

DeviceMemory::DeviceMemory(int device)
    : device_(device), work_(make_stream_on(device)), viewing_(make_stream()) {}

Memory::Allocation DeviceMemory::allocate(std::size_t bytes) {
  void* pointer = nullptr;
  check(cudaMalloc(&pointer, bytes));
  return {pointer, [](void* allocated) { cudaFree(allocated); }};
}

void DeviceMemory::clear(void* target, std::size_t bytes) {
  check(cudaMemsetAsync(target, 0, bytes, stream()));
}

void DeviceMemory::stage_uploads(int threads) {
  staging_ = allocate_pinned(2 * slot_bytes * threads);
  for (int slot = 0; slot < 2 * threads; ++slot) slot_sent_.push_back(make_event());
}

void DeviceMemory::upload_share(std::size_t thread, std::byte* target, const std::byte* source,
                                std::size_t bytes) {
  check(cudaSetDevice(device_));
  const std::size_t threads = slot_sent_.size() / 2;
  for (std::size_t piece = thread; piece * slot_bytes < bytes; piece += threads) {
    const std::size_t slot = piece % slot_sent_.size();
    const std::size_t offset = piece * slot_bytes;
    const std::size_t size = std::min(slot_bytes, bytes - offset);
    std::byte* pinned = static_cast<std::byte*>(staging_.get()) + slot * slot_bytes;
    check(cudaEventSynchronize(slot_sent_[slot].get()));
    std::memcpy(pinned, source + offset, size);
    check(cudaMemcpyAsync(target + offset, pinned, size, cudaMemcpyHostToDevice, stream()));
    check(cudaEventRecord(slot_sent_[slot].get(), stream()));
  }
}

void DeviceMemory::upload(void* target, const void* source, std::size_t bytes) {
  if (slot_sent_.empty() || bytes < 8 * slot_bytes) {
    // From pageable memory, the call returns once the driver has staged the bytes.
    return check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyHostToDevice, stream()));
  }
  std::vector<std::future<void>> shares(slot_sent_.size() / 2);
  for (std::size_t thread = 0; thread < shares.size(); ++thread) {
    shares[thread] =
        std::async(std::launch::async, &DeviceMemory::upload_share, this, thread,
                   static_cast<std::byte*>(target), static_cast<const std::byte*>(source), bytes);
  }
  for (auto& share : shares) share.get();
}

void DeviceMemory::download(void* target, const void* source, std::size_t bytes) {
  check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDeviceToHost, stream()));
  wait();
}

void DeviceMemory::wait() { check(cudaStreamSynchronize(stream())); }

const void* DeviceMemory::view(const void* source, std::size_t bytes) {
  check(cudaSetDevice(device_));
  if (bytes > pinned_bytes_) {
    pinned_ = allocate_pinned(bytes);
    pinned_bytes_ = bytes;
  }
  check(cudaMemcpyAsync(pinned_.get(), source, bytes, cudaMemcpyDeviceToHost, viewing_.get()));
  check(cudaStreamSynchronize(viewing_.get()));
  return pinned_.get();
}

}  // namespace kiln::cuda
