#pragma once

#include <memory>
#include <string>

#include "host/io/image.hpp"
#include "host/io/shape.hpp"

// The file formats behind ImageFile. They throw the reason alone, and ImageFile names the file.
namespace kiln {

std::unique_ptr<ImageFile> open_png(const Path& path);
std::unique_ptr<ImageFile> open_pgm(const Path& path);
std::unique_ptr<ImageFile> open_tiff(const Path& path);
std::unique_ptr<ImageFile> open_array_images(const Path& path, const std::string& dataset);

/// For samples that are stored as they are read, without interlacing. Nothing if a pixel has over 4
/// bytes, or the file is in any way irregular.
std::optional<Samples> read_plain_png(const Path& path, const ImagePage& page, int bytes_each);

/// Unset samples, of uint16, float32 or float64.
Samples make_samples(ElementType type, std::int64_t count);

inline void* data_of(Samples& samples) {
  return std::visit([](auto& values) -> void* { return values.data(); }, samples);
}

/// Reads samples of 1 byte, or of 2 with the high byte first.
inline void widen_samples(const unsigned char* bytes, int bytes_each, std::int64_t count,
                          std::uint16_t* samples) {
  if (bytes_each == 1) {
    std::copy_n(bytes, count, samples);
  } else {
    for (std::int64_t i = 0; i < count; ++i) samples[i] = bytes[2 * i] << 8 | bytes[2 * i + 1];
  }
}

}  // namespace kiln
