// One block with the fixed codes of RFC 1951, in which every match is with the value before.

#include "host/io/deflate_runs.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

namespace kiln {
namespace {

constexpr unsigned shortest_match = 3;
constexpr unsigned longest_match = 258;

class Stream {
 public:
  /// Lowest bit first.
  void put_bits(std::uint32_t bits, int count) {
    pending_ |= bits << pending_count_;
    for (pending_count_ += count; pending_count_ >= 8; pending_count_ -= 8, pending_ >>= 8) {
      bytes_.push_back(static_cast<std::byte>(pending_));
    }
  }

  /// A byte, 256 for the end of the block, or a length.
  void put_symbol(unsigned symbol) {
    if (symbol < 144) return put_code(0x30 + symbol, 8);
    if (symbol < 256) return put_code(0x190 + symbol - 144, 9);
    if (symbol < 280) return put_code(symbol - 256, 7);
    put_code(0xc0 + symbol - 280, 8);
  }

  void put_match(unsigned length, int distance) {
    if (length == longest_match) {
      put_symbol(285);
    } else {
      const unsigned above = length - shortest_match;
      const int extra = std::max(static_cast<int>(std::bit_width(above)) - 3, 0);
      put_symbol(257 + 4 * extra + (above >> extra));
      put_bits(above & ((1U << extra) - 1), extra);
    }
    put_code(distance - 1, 5);
  }

  std::vector<std::byte> finish(std::uint32_t checksum) {
    put_bits(0, (8 - pending_count_) % 8);
    for (int shift = 24; shift >= 0; shift -= 8) put_bits(checksum >> shift & 255, 8);
    return std::move(bytes_);
  }

 private:
  /// Highest bit first.
  void put_code(unsigned code, int count) {
    std::uint32_t reversed = 0;
    for (int bit = 0; bit < count; ++bit) reversed = reversed << 1 | (code >> bit & 1);
    put_bits(reversed, count);
  }

  std::vector<std::byte> bytes_;
  std::uint32_t pending_ = 0;
  int pending_count_ = 0;
};

unsigned match_length(std::span<const std::byte> values, std::size_t at, int distance) {
  if (at < static_cast<std::size_t>(distance)) return 0;
  const std::byte* here = &values[at];
  const std::byte* before = here - distance;
  const std::size_t most = std::min<std::size_t>(longest_match, values.size() - at);
  if (std::memcmp(here, before, most) == 0) return most;
  std::size_t length = 0;
  while (length + 8 <= most && std::memcmp(here + length, before + length, 8) == 0) length += 8;
  return std::mismatch(here + length, here + most, before + length).first - here;
}

}  // namespace

std::vector<std::byte> deflate_runs(std::span<const std::byte> values, int value_bytes) {
  Stream stream;
  stream.put_bits(0x0178, 16);  // The zlib header.
  stream.put_bits(0b011, 3);    // The last block, with fixed codes.
  for (std::size_t at = 0; at < values.size();) {
    if (const unsigned length = match_length(values, at, value_bytes); length >= shortest_match) {
      stream.put_match(length, value_bytes);
      at += length;
    } else {
      stream.put_symbol(static_cast<unsigned>(values[at++]));
    }
  }
  stream.put_symbol(256);
  return stream.finish(libdeflate_adler32(1, values.data(), values.size()));
}

}  // namespace kiln
