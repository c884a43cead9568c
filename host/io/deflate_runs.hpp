#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

// Compression for labels and filtered pictures, whose only useful matches are runs of one value. A
// library spends ten times as long on them, in search of others. `value_bytes` is from 1 to 4.
namespace kiln {

/// A whole zlib stream.
std::vector<std::byte> deflate_runs(std::span<const std::byte> values, int value_bytes);

/// A stream may also be its start, any number of pieces that are made apart, and its end.
std::vector<std::byte> zlib_start();
void append_zlib_piece(std::vector<std::byte>& stream, std::span<const std::byte> values,
                       int value_bytes);
void append_zlib_end(std::vector<std::byte>& stream, std::uint32_t adler_of_values);

void append_big_endian(std::vector<std::byte>& bytes, std::uint32_t value);

}  // namespace kiln
