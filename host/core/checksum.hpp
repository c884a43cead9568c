#pragma once

#include <cstdint>
#include <string>

#include "host/core/files.hpp"

namespace kiln {

/// XXH3 (64 bits) of a file's first `size` bytes.
std::uint64_t checksum(const SystemFile& file, std::int64_t size);

/// What tells one file's contents from another's.
struct FileRecord {
  std::string path;
  std::int64_t size = 0;
  std::string checksum;  ///< "xxh3:" and the digits that `xxhsum -H3` prints.

  bool operator==(const FileRecord&) const = default;
};

FileRecord record_file(const Path& path);

}  // namespace kiln
