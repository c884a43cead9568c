#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "host/core/files.hpp"

namespace kiln {

struct PngShape {
  std::int64_t width = 0;
  std::int64_t height = 0;
  int channels = 3;  ///< Of 8 bits each: grey, grey and alpha, RGB, or RGBA.
};

/// Writes a PNG from the top down, and holds only the rows that it is given at once.
///
/// Strips of rows are deflated apart, on all threads, and end on whole bytes, so that they join
/// into one zlib stream. The file does not depend on the number of threads.
class PngWriter {
 public:
  PngWriter(const Path& path, const PngShape& shape);

  /// Takes whole rows, with a pixel's channels together. The image's last row completes the file.
  void write(std::span<const std::uint8_t> rows);

 private:
  void append(std::span<const std::byte> bytes);

  SystemFile file_;
  PngShape shape_;
  std::int64_t offset_ = 0;
  std::int64_t rows_left_;
  std::vector<std::uint8_t> last_row_;
  std::uint32_t adler_ = 1;
};

}  // namespace kiln
