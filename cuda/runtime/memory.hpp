#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace kiln {

/// Where an engine keeps its arrays: a GPU with one stream, or the host. Calls take effect in
/// order with the engine's kernels.
class Memory {
 public:
  using Allocation = std::unique_ptr<void, void (*)(void*)>;

  virtual ~Memory() = default;

  virtual Allocation allocate(std::size_t bytes) = 0;
  virtual void clear(void* target, std::size_t bytes) = 0;
  /// The source may be reused as soon as this returns.
  virtual void upload(void* target, const void* source, std::size_t bytes) = 0;
  /// Waits for the copy.
  virtual void download(void* target, const void* source, std::size_t bytes) = 0;
  /// Waits for everything asked so far.
  virtual void wait() = 0;
  /// The bytes as the host can read them, until the next call. One other thread may use this, on
  /// arrays whose kernels have been waited for, without holding up the engine.
  virtual const void* view(const void* source, std::size_t bytes) = 0;
};

/// An array that owns its place in a Memory, and starts as zeros.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Memory& memory, std::int64_t size)
      : memory_(&memory), size_(size), allocation_(memory.allocate(bytes())) {
    clear();
  }
  Buffer(Memory& memory, std::span<const T> values) { assign(memory, values); }

  T* data() const { return static_cast<T*>(allocation_.get()); }
  std::int64_t size() const { return size_; }
  std::size_t bytes() const { return size_ * sizeof(T); }

  void clear() {
    if (size_ > 0) memory_->clear(data(), bytes());
  }

  /// Replaces the first values, and grows if they need it.
  void assign(Memory& memory, std::span<const T> values) {
    if (std::ssize(values) > size_) *this = Buffer(memory, std::ssize(values));
    if (!values.empty()) memory.upload(data(), values.data(), values.size_bytes());
  }

 private:
  Memory* memory_ = nullptr;
  std::int64_t size_ = 0;
  Memory::Allocation allocation_{nullptr, nullptr};
};

}  // namespace kiln
