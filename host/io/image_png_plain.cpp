// Plain PNGs, as cameras write them, inflated in one call: libdeflate is several times faster
// than the zlib behind libpng.

#include <libdeflate.h>

#include <cstdlib>
#include <cstring>
#include <memory>

#include "host/io/image_format.hpp"

namespace kiln {
namespace {

using Bytes = LargeVector<unsigned char>;

/// The contents of the IDAT chunks. A chunk is its length, its name, its contents and a checksum.
Bytes read_stream(const Path& path) {
  const SystemFile file(path, SystemFile::Mode::read);
  Bytes bytes(file.size());
  file.read(0, std::as_writable_bytes(std::span(bytes)));
  constexpr std::size_t signature = 8;
  constexpr std::size_t frame = 12;
  std::size_t kept = 0;
  for (std::size_t chunk = signature; chunk + frame <= bytes.size();) {
    std::size_t length = 0;
    for (int i = 0; i < 4; ++i) length = length << 8 | bytes[chunk + i];
    if (length > bytes.size() - chunk - frame) break;
    if (std::memcmp(&bytes[chunk + 4], "IDAT", 4) == 0) {
      std::memmove(&bytes[kept], &bytes[chunk + 8], length);
      kept += length;
    }
    chunk += frame + length;
  }
  bytes.resize(kept);
  return bytes;
}

/// Without branches, which noise would defeat.
int paeth(int left, int above, int corner) {
  const int to_left = std::abs(above - corner);
  const int to_above = std::abs(left - corner);
  const int to_corner = std::abs(left + above - 2 * corner);
  const int other = corner ^ ((above ^ corner) & -static_cast<int>(to_above <= to_corner));
  return other ^ ((left ^ other) & -static_cast<int>(to_left <= std::min(to_above, to_corner)));
}

template <int PixelBytes, class Predict>
void undo_filter(unsigned char* row, const unsigned char* above, std::int64_t bytes,
                 const Predict& predict) {
  std::array<int, PixelBytes> left{};
  std::array<int, PixelBytes> corner{};
  for (std::int64_t x = 0; x < bytes; x += PixelBytes) {
    for (int i = 0; i < PixelBytes; ++i) {
      const int up = above[x + i];
      left[i] = (row[x + i] + predict(left[i], up, corner[i])) & 255;
      corner[i] = up;
      row[x + i] = left[i];
    }
  }
}

/// A row's filter is the byte before it.
template <int PixelBytes>
bool unfilter(unsigned char* row, const unsigned char* above, std::int64_t bytes) {
  const auto undo = [&](const auto& predict) {
    undo_filter<PixelBytes>(row, above, bytes, predict);
  };
  const int filter = row[-1];
  if (filter == 1) undo([](int left, int, int) { return left; });
  if (filter == 2) undo([](int, int up, int) { return up; });
  if (filter == 3) undo([](int left, int up, int) { return (left + up) / 2; });
  if (filter == 4) undo([](int left, int up, int corner) { return paeth(left, up, corner); });
  return filter <= 4;
}

}  // namespace

std::optional<Samples> read_plain_png(const Path& path, const ImagePage& page, int bytes_each) {
  constexpr std::array by_pixel_bytes{unfilter<1>, unfilter<2>, unfilter<3>, unfilter<4>};
  const std::size_t pixel_bytes = page.channels * bytes_each;
  if (pixel_bytes > by_pixel_bytes.size()) return std::nullopt;
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!inflater) throw std::bad_alloc();
  // The first row has zeros above it.
  const std::int64_t row_samples = page.width * page.channels;
  const std::int64_t pitch = 1 + row_samples * bytes_each;
  Bytes rows(pitch * (1 + page.height));
  std::fill_n(rows.data(), pitch, 0);
  if (const Bytes stream = read_stream(path);
      libdeflate_zlib_decompress(inflater.get(), stream.data(), stream.size(), &rows[pitch],
                                 pitch * page.height, nullptr) != LIBDEFLATE_SUCCESS) {
    return std::nullopt;
  }
  LargeVector<std::uint16_t> samples(row_samples * page.height);
  for (std::int64_t y = 0; y < page.height; ++y) {
    unsigned char* row = &rows[(y + 1) * pitch + 1];
    if (!by_pixel_bytes[pixel_bytes - 1](row, row - pitch, pitch - 1)) return std::nullopt;
    widen_samples(row, bytes_each, row_samples, &samples[y * row_samples]);
  }
  return samples;
}

}  // namespace kiln
