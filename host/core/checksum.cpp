#include "host/core/checksum.hpp"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <vector>

namespace kiln {

std::uint64_t checksum(const SystemFile& file, std::int64_t size) {
  constexpr std::int64_t block_bytes = 1 << 18;  // Stays in the cache between reading and hashing.
  std::vector<std::byte> block(std::min(block_bytes, size));
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  for (std::int64_t offset = 0; offset < size; offset += block_bytes) {
    const auto bytes = std::span(block).first(std::min(block_bytes, size - offset));
    file.read(offset, bytes);
    XXH3_64bits_update(&state, bytes.data(), bytes.size());
  }
  return XXH3_64bits_digest(&state);
}

FileRecord record_file(const Path& path) {
  const SystemFile file(path, SystemFile::Mode::read);
  const std::int64_t size = file.size();
  return {path.string(), size, fmt::format("xxh3:{:016x}", checksum(file, size))};
}

}  // namespace kiln
