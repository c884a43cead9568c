// A piece is one block of RFC 1951 with a Huffman code of its own, in which every match is with the
// value before.

#include "host/io/deflate_runs.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <numeric>

#include "host/core/parallel.hpp"

namespace kiln {
namespace {

static_assert(std::endian::native == std::endian::little);

using Word = std::uint64_t;
using Values = std::span<const std::byte>;

/// Symbols are the 256 bytes, the end of a block, and the lengths of matches.
constexpr int symbols = 286;
constexpr int end_of_block = 256;
constexpr std::size_t shortest_match = 3;
constexpr std::size_t longest_match = 258;
/// Four codes and the rest of a byte then fit in a word.
constexpr int longest_code = 14;

template <class T>
using PerSymbol = std::array<T, symbols>;

/// Lowest first, as they are written.
struct Bits {
  std::uint32_t value = 0;
  std::uint32_t count = 0;
};

/// Codes are written from their highest bit.
Bits code_bits(std::uint32_t code, std::uint32_t count) {
  Bits bits{0, count};
  for (; count > 0; --count, code >>= 1) bits.value = bits.value << 1 | (code & 1);
  return bits;
}

struct Match {
  std::size_t first;
  std::uint16_t length;
  std::uint16_t symbol;
  std::uint16_t extra_bits;
};

Match make_match(std::size_t first, std::uint16_t length) {
  if (length == longest_match) return {first, length, symbols - 1, 0};
  const unsigned above = length - shortest_match;
  const auto extra = static_cast<std::uint16_t>(std::bit_width(above >> 3));
  return {first, length, static_cast<std::uint16_t>(257 + 4 * extra + (above >> extra)), extra};
}

/// Looks a word at a time: shorter runs cost no more as bytes.
std::vector<Match> find_matches(Values values, std::size_t distance) {
  std::vector<Match> matches;
  const auto repeats = [&](std::size_t at, std::size_t bytes) {
    return at + bytes <= values.size() &&
           std::memcmp(&values[at], &values[at - distance], bytes) == 0;
  };
  for (std::size_t at = distance; at < values.size();) {
    std::uint16_t length = sizeof(Word);
    if (repeats(at, sizeof(Word))) {
      if (repeats(at, longest_match)) length = longest_match;
      while (length + sizeof(Word) <= longest_match && repeats(at + length, sizeof(Word))) {
        length += sizeof(Word);
      }
      while (length < longest_match && repeats(at + length, 1)) ++length;
      matches.push_back(make_match(at, length));
    }
    at += length;
  }
  return matches;
}

/// Bytes are sampled, at a stride that shares no factor with the size of a pixel.
PerSymbol<std::size_t> estimate_counts(Values values, const std::vector<Match>& matches) {
  constexpr std::size_t stride = 7;
  PerSymbol<std::size_t> counts{};
  std::size_t at = 0;
  const auto count_until = [&](std::size_t end) {
    for (; at < end; at += stride) counts[static_cast<int>(values[at])] += stride;
  };
  for (const Match& match : matches) {
    count_until(match.first);
    ++counts[match.symbol];
    at += match.length;
  }
  count_until(values.size());
  return counts;
}

/// Huffman's lengths for every symbol. Rare ones are made commoner until no code is too long.
PerSymbol<int> code_lengths(const PerSymbol<std::size_t>& counts) {
  PerSymbol<int> rarest_first;
  std::iota(rarest_first.begin(), rarest_first.end(), 0);
  std::ranges::stable_sort(rarest_first, {}, [&](int symbol) { return counts[symbol]; });
  constexpr int nodes = 2 * symbols - 1;
  std::array<std::size_t, nodes> weights{};
  std::array<int, nodes> parents{};
  std::array<int, nodes> depths{};
  std::size_t least = 1 + (std::reduce(counts.begin(), counts.end()) >> longest_code);
  do {
    for (int i = 0; i < symbols; ++i) weights[i] = std::max(counts[rarest_first[i]], least);
    // Joined nodes arise in order of weight, so the lightest is the next leaf or the next of them.
    for (int node = symbols, leaf = 0, joined = symbols; node < nodes; ++node) {
      const auto adopt = [&] {
        const bool is_leaf = leaf < symbols && (joined == node || weights[leaf] <= weights[joined]);
        const int child = is_leaf ? leaf++ : joined++;
        parents[child] = node;
        return weights[child];
      };
      const std::size_t lightest = adopt();
      weights[node] = lightest + adopt();
    }
    for (int node = nodes - 2; node >= 0; --node) depths[node] = depths[parents[node]] + 1;
    least *= 2;
  } while (std::ranges::max(depths) > longest_code);
  PerSymbol<int> lengths;
  for (int i = 0; i < symbols; ++i) lengths[rarest_first[i]] = depths[i];
  return lengths;
}

PerSymbol<Bits> canonical_codes(const PerSymbol<int>& lengths) {
  std::array<std::uint32_t, longest_code + 2> next{};
  for (const int length : lengths) next[length + 1] += 2;
  for (int length = 1; length <= longest_code; ++length) next[length] += 2 * next[length - 1];
  PerSymbol<Bits> codes;
  for (int i = 0; i < symbols; ++i) codes[i] = code_bits(next[lengths[i]]++, lengths[i]);
  return codes;
}

struct BitWriter {
  std::byte* end;  ///< There must be room for a word here.
  Word pending = 0;
  std::uint32_t pending_count = 0;

  void hold(const Bits& bits) {
    pending |= Word{bits.value} << pending_count;
    pending_count += bits.count;
  }

  void put(const Bits& bits) {
    hold(bits);
    std::memcpy(end, &pending, sizeof(pending));
    end += pending_count / 8;
    pending >>= pending_count / 8 * 8;
    pending_count %= 8;
  }

  void put_bytes(Values bytes, const PerSymbol<Bits>& codes) {
    const auto code = [&](std::size_t at) { return codes[static_cast<int>(bytes[at])]; };
    std::size_t at = 0;
    for (; at + 4 <= bytes.size(); at += 4) {
      for (int i = 0; i < 3; ++i) hold(code(at + i));
      put(code(at + 3));
    }
    for (; at < bytes.size(); ++at) put(code(at));
  }

  /// Every length is spelt in four bits. The one distance has the one code, 0.
  void put_header(const PerSymbol<Bits>& codes, std::uint32_t distance) {
    constexpr std::uint32_t length_symbols = 19;
    put({0b100, 3});  // Not the last block, and with its own codes.
    put({symbols - 257, 5});
    put({distance - 1, 5});
    put({length_symbols - 4, 4});
    for (std::uint32_t i = 0; i < length_symbols; ++i) put({i < 3 ? 0U : 4U, 3});
    for (const Bits& code : codes) put(code_bits(code.count, 4));
    for (std::uint32_t i = 1; i <= distance; ++i) put(code_bits(i == distance ? 1 : 0, 4));
  }

  /// An empty stored block, which ends on a whole byte.
  void put_padding() {
    put({0, 3});
    put({0, (8 - pending_count) % 8});
    put({0xFFFF0000, 32});
  }
};

KILN_VECTORISED std::byte* write_piece(std::byte* target, Values values, int distance) {
  const std::vector<Match> matches = find_matches(values, distance);
  const PerSymbol<Bits> codes = canonical_codes(code_lengths(estimate_counts(values, matches)));
  BitWriter writer{target};
  writer.put_header(codes, distance);
  std::size_t at = 0;
  for (const Match& match : matches) {
    writer.put_bytes(values.subspan(at, match.first - at), codes);
    writer.hold(codes[match.symbol]);
    const auto above = static_cast<std::uint32_t>(match.length - shortest_match);
    writer.put({above & ((1U << match.extra_bits) - 1), match.extra_bits + 1U});
    at = match.first + match.length;
  }
  writer.put_bytes(values.subspan(at), codes);
  writer.put(codes[end_of_block]);
  writer.put_padding();
  return writer.end;
}

}  // namespace

std::vector<std::byte> deflate_runs(Values values, int value_bytes) {
  std::vector<std::byte> stream = zlib_start();
  append_zlib_piece(stream, values, value_bytes);
  append_zlib_end(stream, libdeflate_adler32(1, values.data(), values.size()));
  return stream;
}

std::vector<std::byte> zlib_start() { return {std::byte{0x78}, std::byte{0x01}}; }

void append_zlib_piece(std::vector<std::byte>& stream, Values values, int value_bytes) {
  constexpr std::size_t frame_bytes = 256;
  const auto room =
      std::make_unique_for_overwrite<std::byte[]>(values.size() * longest_code / 8 + frame_bytes);
  stream.insert(stream.end(), room.get(), write_piece(room.get(), values, value_bytes));
}

void append_zlib_end(std::vector<std::byte>& stream, std::uint32_t adler_of_values) {
  stream.insert(stream.end(), {std::byte{0x03}, std::byte{0x00}});  // An empty last block.
  append_big_endian(stream, adler_of_values);
}

void append_big_endian(std::vector<std::byte>& bytes, std::uint32_t value) {
  for (int shift = 24; shift >= 0; shift -= 8)
    bytes.push_back(static_cast<std::byte>(value >> shift));
}

}  // namespace kiln
