#include "host/io/png_writer.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string_view>

#include "host/core/error.hpp"
#include "host/core/parallel.hpp"

namespace kiln {
namespace {

using Bytes = std::vector<std::uint8_t>;

/// Fits a core's cache, and gives 16 threads work in a 1920 x 1080 image.
constexpr std::int64_t strip_bytes = 128 << 10;

void push_big_endian(Bytes& bytes, std::uint32_t value) {
  for (int shift = 24; shift >= 0; shift -= 8) bytes.push_back(value >> shift);
}

Bytes make_chunk(std::string_view type, const Bytes& data) {
  Bytes chunk;
  chunk.reserve(data.size() + 12);
  push_big_endian(chunk, data.size());
  for (const char letter : type) chunk.push_back(letter);
  chunk.insert(chunk.end(), data.begin(), data.end());
  push_big_endian(chunk, crc32_z(0, &chunk[4], chunk.size() - 4));
  return chunk;
}

/// Paeth's filter: each byte less whichever neighbour is nearest to left + above - corner.
KILN_VECTORISED void filter_row(const std::uint8_t* row, const std::uint8_t* previous,
                                std::int64_t size, int channels, std::uint8_t* filtered) {
  constexpr std::uint8_t paeth = 4;
  *filtered++ = paeth;
  for (int i = 0; i < channels; ++i) filtered[i] = row[i] - previous[i];
  KILN_INDEPENDENT
  for (std::int64_t i = channels; i < size; ++i) {
    const int left = row[i - channels];
    const int above = previous[i];
    const int corner = previous[i - channels];
    const int off_left = std::abs(above - corner);
    const int off_above = std::abs(left - corner);
    const int off_corner = std::abs(left + above - 2 * corner);
    const int other = off_above <= off_corner ? above : corner;
    filtered[i] = row[i] - (off_left <= std::min(off_above, off_corner) ? left : other);
  }
}

/// Deflate blocks that end on a byte, and do not end the stream. After filtering, runs find nearly
/// all that a search for matches would, in a third of the time.
Bytes deflate_strip(Bytes& plain) {
  z_stream stream{};
  if (deflateInit2(&stream, 1, Z_DEFLATED, -MAX_WBITS, 8, Z_RLE) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ending(&stream, deflateEnd);
  constexpr int flush_bytes = 16;
  Bytes packed(deflateBound(&stream, plain.size()) + flush_bytes);
  stream.next_in = plain.data();
  stream.avail_in = plain.size();
  stream.next_out = packed.data();
  stream.avail_out = packed.size();
  if (deflate(&stream, Z_SYNC_FLUSH) != Z_OK || stream.avail_out == 0)
    fail("cannot compress a PNG");
  packed.resize(stream.total_out);
  return packed;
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
  push_big_endian(header, shape.width);
  push_big_endian(header, shape.height);
  header.insert(header.end(), {8, colour_types.at(shape.channels - 1), 0, 0, 0});
  append(Bytes{0x89, 'P', 'N', 'G', '\r', '\n', 0x1A, '\n'});
  append(make_chunk("IHDR", header));
  append(make_chunk("sRGB", {0}));
  append(make_chunk("IDAT", {0x78, 0x01}));  // zlib's header.
}

void PngWriter::write(std::span<const std::uint8_t> rows) {
  const std::int64_t row_bytes = std::ssize(last_row_);
  const std::int64_t count = std::ssize(rows) / row_bytes;
  if (count == 0 || count > rows_left_ || count * row_bytes != std::ssize(rows))
    throw std::logic_error("the rows do not fit the PNG");

  const std::int64_t strip_rows = std::max<std::int64_t>(1, strip_bytes / row_bytes);
  std::vector<Strip> strips((count + strip_rows - 1) / strip_rows);
  parallel_for(count, strip_rows, [&](std::int64_t begin, std::int64_t end) {
    Bytes plain((end - begin) * (row_bytes + 1));
    for (std::int64_t y = begin; y < end; ++y) {
      filter_row(&rows[y * row_bytes], y > 0 ? &rows[(y - 1) * row_bytes] : last_row_.data(),
                 row_bytes, shape_.channels, &plain[(y - begin) * (row_bytes + 1)]);
    }
    strips[begin / strip_rows] = {
        make_chunk("IDAT", deflate_strip(plain)),
        static_cast<std::uint32_t>(adler32_z(1, plain.data(), plain.size())), std::ssize(plain)};
  });
  for (const Strip& strip : strips) {
    append(strip.chunk);
    adler_ = adler32_combine(adler_, strip.adler, strip.plain_bytes);
  }
  std::ranges::copy(rows.last(row_bytes), last_row_.begin());

  rows_left_ -= count;
  if (rows_left_ > 0) return;
  Bytes ending{0x03, 0x00};  // An empty final block.
  push_big_endian(ending, adler_);
  append(make_chunk("IDAT", ending));
  append(make_chunk("IEND", {}));
}

void PngWriter::append(std::span<const std::uint8_t> bytes) {
  file_.write(offset_, std::as_bytes(bytes));
  offset_ += std::ssize(bytes);
}

}  // namespace kiln
