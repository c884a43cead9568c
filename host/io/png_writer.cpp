#include "host/io/png_writer.hpp"

#include <libdeflate.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string_view>

#include "host/core/large_vector.hpp"
#include "host/core/parallel.hpp"
#include "host/io/deflate_runs.hpp"

namespace kiln {
namespace {

using Bytes = std::vector<std::byte>;

/// Fits a core's cache, and gives 16 threads work in a 1920 x 1080 image.
constexpr std::int64_t strip_bytes = 128 << 10;

void append_bytes(Bytes& bytes, std::initializer_list<std::uint8_t> more) {
  for (const std::uint8_t byte : more) bytes.push_back(std::byte{byte});
}

void append_chunk(Bytes& bytes, std::string_view type, const Bytes& data) {
  bytes.reserve(bytes.size() + data.size() + 12);
  append_big_endian(bytes, data.size());
  const std::size_t checked = bytes.size();
  for (const char letter : type) bytes.push_back(static_cast<std::byte>(letter));
  bytes.insert(bytes.end(), data.begin(), data.end());
  append_big_endian(bytes, libdeflate_crc32(0, &bytes[checked], bytes.size() - checked));
}

std::uint8_t distance(std::uint8_t a, std::uint8_t b) { return std::max(a, b) - std::min(a, b); }

/// Paeth's filter: each byte less whichever neighbour is nearest to left + above - corner.
KILN_VECTORISED void filter_row(const std::uint8_t* row, const std::uint8_t* previous,
                                std::int64_t size, int channels, std::uint8_t* filtered) {
  constexpr std::uint8_t paeth = 4;
  *filtered++ = paeth;
  for (int i = 0; i < channels; ++i) filtered[i] = row[i] - previous[i];
  KILN_INDEPENDENT
  for (std::int64_t i = channels; i < size; ++i) {
    const std::uint8_t left = row[i - channels];
    const std::uint8_t above = previous[i];
    const std::uint8_t corner = previous[i - channels];
    const std::uint8_t off_left = distance(above, corner);
    const std::uint8_t off_above = distance(left, corner);
    // All in bytes, for the widest vectors: a sum would be the farthest, and so would 255.
    const std::uint8_t off_corner =
        (above < corner) == (left < corner) ? 255 : distance(off_left, off_above);
    const std::uint8_t other = off_above <= off_corner ? above : corner;
    filtered[i] = row[i] - (off_left <= std::min(off_above, off_corner) ? left : other);
  }
}

struct Strip {
  Bytes chunk;
  std::uint32_t adler = 0;
  std::int64_t plain_bytes = 0;
};

}  // namespace

PngWriter::PngWriter(const Path& path, const PngShape& shape)
    : file_(path, SystemFile::Mode::write),
      shape_(shape),
      rows_left_(shape.height),
      last_row_(shape.width * shape.channels) {
  std::filesystem::resize_file(path, 0);
  constexpr std::array<std::uint8_t, 4> colour_types{0, 4, 2, 6};
  Bytes header;
  append_big_endian(header, shape.width);
  append_big_endian(header, shape.height);
  append_bytes(header, {8, colour_types.at(shape.channels - 1), 0, 0, 0});
  Bytes start;
  append_bytes(start, {0x89, 'P', 'N', 'G', '\r', '\n', 0x1A, '\n'});
  append_chunk(start, "IHDR", header);
  append_chunk(start, "sRGB", {std::byte{0}});
  append_chunk(start, "IDAT", zlib_start());
  append(start);
}

void PngWriter::write(std::span<const std::uint8_t> rows) {
  const std::int64_t row_bytes = std::ssize(last_row_);
  const std::int64_t count = std::ssize(rows) / row_bytes;
  if (count == 0 || count > rows_left_ || count * row_bytes != std::ssize(rows))
    throw std::logic_error("the rows do not fit the PNG");

  const std::int64_t strip_rows = std::max<std::int64_t>(1, strip_bytes / row_bytes);
  std::vector<Strip> strips((count + strip_rows - 1) / strip_rows);
  parallel_for(count, strip_rows, [&](std::int64_t begin, std::int64_t end) {
    LargeVector<std::uint8_t> plain((end - begin) * (row_bytes + 1));
    for (std::int64_t y = begin; y < end; ++y) {
      filter_row(&rows[y * row_bytes], y > 0 ? &rows[(y - 1) * row_bytes] : last_row_.data(),
                 row_bytes, shape_.channels, &plain[(y - begin) * (row_bytes + 1)]);
    }
    Bytes piece;
    append_zlib_piece(piece, std::as_bytes(std::span(plain)), 1);
    Strip& strip = strips[begin / strip_rows];
    append_chunk(strip.chunk, "IDAT", piece);
    strip.adler = libdeflate_adler32(1, plain.data(), plain.size());
    strip.plain_bytes = std::ssize(plain);
  });
  for (const Strip& strip : strips) {
    append(strip.chunk);
    adler_ = adler32_combine(adler_, strip.adler, strip.plain_bytes);
  }
  std::ranges::copy(rows.last(row_bytes), last_row_.begin());

  rows_left_ -= count;
  if (rows_left_ > 0) return;
  Bytes stream_end;
  append_zlib_end(stream_end, adler_);
  Bytes ending;
  append_chunk(ending, "IDAT", stream_end);
  append_chunk(ending, "IEND", {});
  append(ending);
}

void PngWriter::append(std::span<const std::byte> bytes) {
  file_.write(offset_, bytes);
  offset_ += std::ssize(bytes);
}

}  // namespace kiln
