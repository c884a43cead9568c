#pragma once

#include <cstdint>
#include <limits>

#include "cuda/maths/snake_geometry.hpp"

// Sums over regions, from sums along rows. Pixels are whole numbers ("levels"), so every sum is
// exact, and none depends on the order in which threads add to it.
namespace kiln::snake {

/// Of the valid pixels of a region. A part of a contour may have negative sums, which wrap around.
struct Sums {
  std::uint64_t count = 0;
  std::uint64_t values = 0;
  std::uint64_t squares = 0;  ///< Kept only for the Gaussian laws.

  KILN_FORMULA Sums operator+(const Sums& b) const {
    return {count + b.count, values + b.values, squares + b.squares};
  }
  KILN_FORMULA Sums operator-(const Sums& b) const {
    return {count - b.count, values - b.values, squares - b.squares};
  }
};

/// The level of a missing pixel among 32-bit levels.
inline constexpr std::uint32_t no_level = std::numeric_limits<std::uint32_t>::max();

/// An image as levels, row by row.
struct LevelView {
  const void* data = nullptr;
  int width = 0;
  int height = 0;
  int level_bytes = 4;  ///< 2 or 4.
  std::uint32_t missing = no_level;

  KILN_FORMULA Bounds bounds() const { return {0, 0, width, height}; }
  KILN_FORMULA std::uint32_t at(std::int64_t index) const {
    return level_bytes == 2 ? static_cast<const std::uint16_t*>(data)[index]
                            : static_cast<const std::uint32_t*>(data)[index];
  }
};

/// Sums along a part of one row, in 12 bytes. `high` has the count in its top 16 bits, and below
/// them the squares, or the values where there are no squares. `low` has the values.
struct RowSum {
  static constexpr int count_shift = 48;

  std::uint64_t high = 0;
  std::uint32_t low = 0;

  KILN_FORMULA static RowSum of(std::uint32_t level, std::uint32_t missing, bool squares) {
    if (level == missing) return {};
    return {(std::uint64_t{1} << count_shift) + std::uint64_t{level} * (squares ? level : 1),
            level};
  }
  KILN_FORMULA RowSum operator+(const RowSum& b) const { return {high + b.high, low + b.low}; }
  KILN_FORMULA Sums unpack(bool squares) const {
    const std::uint64_t rest = high & ((std::uint64_t{1} << count_shift) - 1);
    return {high >> count_shift, squares ? low : rest, squares ? rest : 0};
  }
};

/// The bits that a level may have, if the sums of a row of this width are to fit a RowSum.
KILN_FORMULA int level_bits(int width, bool squares) {
  int width_bits = 0;
  while ((1 << width_bits) < width) ++width_bits;
  return squares ? std::min(32 - width_bits, (RowSum::count_shift - width_bits) / 2) : 31;
}

/// For each row, and each x from 0 to the width, the sums of the pixels left of x.
struct PrefixSums {
  std::uint64_t* high = nullptr;
  std::uint32_t* low = nullptr;  ///< Null where there are no squares.
  std::int64_t pitch = 0;

  KILN_FORMULA bool squares() const { return low != nullptr; }

  KILN_FORMULA void set(int x, int y, const RowSum& sum) const {
    high[y * pitch + x] = sum.high;
    if (squares()) low[y * pitch + x] = sum.low;
  }
  KILN_FORMULA Sums left_of(int x, int y) const {
    return RowSum{high[y * pitch + x], squares() ? low[y * pitch + x] : 0}.unpack(squares());
  }

  /// A segment's share of a polygon's sums, or the part of it on every `stride`th row.
  KILN_FORMULA Sums along(const Segment& segment, int first = 0, int stride = 1) const {
    if (first >= segment.bounds().height()) return {};
    const RowCuts cuts(segment);
    Sums sums;
#ifdef __CUDA_ARCH__
#pragma unroll 4
#endif
    for (int row = first; row < cuts.rows; row += stride) {
      sums = sums + left_of(cuts.column(row), cuts.first_row + row);
    }
    return segment.to.y > segment.from.y ? sums : Sums{} - sums;
  }
};

/// A summed-area table over square cells, which gives the sums of a box of cells in four reads.
struct CellSums {
  Sums* table = nullptr;  ///< [rows + 1][columns + 1]
  Bounds image;
  int cell = 1;  ///< In pixels. The last cells of a row or column may be cut short.
  int columns = 0;
  int rows = 0;

  CellSums() = default;
  KILN_FORMULA CellSums(int width, int height) : image{0, 0, width, height} {
    for (const std::int64_t side : {64, 128, 2048}) {
      if (image.pixels() > side * side) cell *= 2;
    }
    columns = divide_up(width, cell);
    rows = divide_up(height, cell);
  }

  KILN_FORMULA std::int64_t size() const { return std::int64_t{columns + 1} * (rows + 1); }
  KILN_FORMULA Bounds all() const { return {0, 0, columns, rows}; }
  KILN_FORMULA Sums& at(int column, int row) const {
    return table[std::int64_t{row} * (columns + 1) + column];
  }
  KILN_FORMULA Sums in(const Bounds& box) const {
    return at(box.x1, box.y1) - at(box.x0, box.y1) - at(box.x1, box.y0) + at(box.x0, box.y0);
  }
  KILN_FORMULA Bounds in_pixels(const Bounds& box) const {
    return Bounds{box.x0 * cell, box.y0 * cell, box.x1 * cell, box.y1 * cell}.within(image);
  }
};

}  // namespace kiln::snake
