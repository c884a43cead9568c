#pragma once

#include <sys/mman.h>

#include <cstdlib>
#include <new>
#include <vector>

namespace kiln {

/// Aligned for any vector instruction, on huge pages if it is large, and untouched. Free it with
/// std::free.
inline void* allocate_pages(std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  const bool huge = bytes >= huge_page;
  void* pointer = nullptr;
  if (posix_memalign(&pointer, huge ? huge_page : 64, bytes) != 0) throw std::bad_alloc();
  if (huge) madvise(pointer, bytes, MADV_HUGEPAGE);
  return pointer;
}

template <class T>
struct PageAllocator {
  using value_type = T;  // NOLINT(readability-identifier-naming): the standard's name

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_pages(count * sizeof(T))); }
  void deallocate(T* pointer, std::size_t /*count*/) { std::free(pointer); }
  void construct(T* /*pointer*/) {}
  bool operator==(const PageAllocator&) const = default;
};

/// For bulk numbers that are about to be written: new elements are left unset.
template <class T>
using LargeVector = std::vector<T, PageAllocator<T>>;

}  // namespace kiln
