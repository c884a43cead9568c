#include "host/run/host_memory.hpp"

#include <algorithm>
#include <cstring>

#include "host/core/large_vector.hpp"
#include "host/core/parallel.hpp"

namespace kiln {
namespace {

constexpr std::int64_t piece_bytes = 4 << 20;

}  // namespace

Memory::Allocation HostMemory::allocate(std::size_t bytes) {
  return {allocate_pages(bytes), std::free};
}

// In parallel, which also spreads new pages over the memory of all sockets.
void HostMemory::clear(void* target, std::size_t bytes) {
  parallel_for(static_cast<std::int64_t>(bytes), piece_bytes,
               [&](std::int64_t begin, std::int64_t end) {
                 std::memset(static_cast<std::byte*>(target) + begin, 0, end - begin);
               });
}

void HostMemory::upload(void* target, const void* source, std::size_t bytes) {
  parallel_for(static_cast<std::int64_t>(bytes), piece_bytes,
               [&](std::int64_t begin, std::int64_t end) {
                 std::memcpy(static_cast<std::byte*>(target) + begin,
                             static_cast<const std::byte*>(source) + begin, end - begin);
               });
}

void HostMemory::download(void* target, const void* source, std::size_t bytes) {
  upload(target, source, bytes);
}

void archive_memory(Archive& archive, Memory& memory, void* data, std::size_t bytes) {
  LargeVector<std::byte> staging(std::min<std::size_t>(bytes, piece_bytes));
  for (std::size_t offset = 0; offset < bytes; offset += staging.size()) {
    const auto piece = std::span(staging).first(std::min(staging.size(), bytes - offset));
    std::byte* place = static_cast<std::byte*>(data) + offset;
    if (archive.saving()) memory.download(piece.data(), place, piece.size());
    archive.bytes(piece);
    if (!archive.saving()) memory.upload(place, piece.data(), piece.size());
  }
}

}  // namespace kiln
