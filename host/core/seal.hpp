#pragma once

#include <cstdint>

#include "host/core/files.hpp"

// A seal is a mark and a checksum after a file's last byte. HDF5 readers do not see it.
namespace kiln {

enum class Seal : std::uint8_t { absent, broken, intact };

void seal_file(const SystemFile& file);
Seal check_seal(const Path& path);

/// Refuses a file whose seal is not intact.
void require_seal(const Path& path);

}  // namespace kiln
