#pragma once

#include <algorithm>
#include <cstdint>

#include "cuda/maths/portable.hpp"

// Exact geometry on pixel corners. Polygons run clockwise on the screen, where y points down.
namespace kiln::snake {

/// A row's count of pixels fits 16 bits.
inline constexpr int max_side = 65535;

struct alignas(8) Point {
  int x = 0;
  int y = 0;

  KILN_FORMULA bool operator==(const Point& other) const { return x == other.x && y == other.y; }
};

/// Holds the corners from (x0, y0) to (x1, y1), and so the pixels below x1 and y1.
struct alignas(16) Bounds {
  int x0 = max_side;
  int y0 = max_side;
  int x1 = 0;
  int y1 = 0;

  KILN_FORMULA int width() const { return x1 - x0; }
  KILN_FORMULA int height() const { return y1 - y0; }
  KILN_FORMULA int longer_side() const { return std::max(width(), height()); }
  KILN_FORMULA std::int64_t pixels() const { return std::int64_t{width()} * height(); }

  KILN_FORMULA Bounds with(Point p) const {
    return {std::min(x0, p.x), std::min(y0, p.y), std::max(x1, p.x), std::max(y1, p.y)};
  }
  KILN_FORMULA Bounds grown(int by) const { return {x0 - by, y0 - by, x1 + by, y1 + by}; }
  KILN_FORMULA Bounds within(const Bounds& b) const {
    return {std::max(x0, b.x0), std::max(y0, b.y0), std::min(x1, b.x1), std::min(y1, b.y1)};
  }
  KILN_FORMULA bool meets(const Bounds& b) const {
    return x0 <= b.x1 && b.x0 <= x1 && y0 <= b.y1 && b.y0 <= y1;
  }
  KILN_FORMULA bool holds(const Bounds& b) const {
    return x0 <= b.x0 && b.x1 <= x1 && y0 <= b.y0 && b.y1 <= y1;
  }
  /// Numbered clockwise from the top left.
  KILN_FORMULA Point corner(int i) const { return {i == 0 || i == 3 ? x0 : x1, i < 2 ? y0 : y1}; }
};

struct Segment {
  Point from;
  Point to;

  KILN_FORMULA Bounds bounds() const { return Bounds{}.with(from).with(to); }

  /// Positive on the inner side of a polygon's segment, and zero on its line.
  KILN_FORMULA std::int64_t side(Point p) const {
    return std::int64_t{to.x - from.x} * (p.y - from.y) -
           std::int64_t{to.y - from.y} * (p.x - from.x);
  }
  /// Whether going on to `p` retraces some of this segment.
  KILN_FORMULA bool folds_at(Point p) const {
    return side(p) == 0 && std::int64_t{to.x - from.x} * (p.x - to.x) +
                                   std::int64_t{to.y - from.y} * (p.y - to.y) <=
                               0;
  }
  KILN_FORMULA bool line_meets(const Segment& other) const {
    const std::int64_t first = side(other.from);
    const std::int64_t second = side(other.to);
    return (first <= 0 || second <= 0) && (first >= 0 || second >= 0);
  }
};

/// Whether two segments cannot both be in a simple polygon. One may begin where the other ends.
KILN_FORMULA bool clash(const Segment& a, const Segment& b) {
  if (!a.bounds().meets(b.bounds())) return false;
  if (a.to == b.from) return a.folds_at(b.to);
  if (b.to == a.from) return b.folds_at(a.to);
  return a.line_meets(b) && b.line_meets(a);
}

/// Where a segment that is not level cuts each row of pixel centres. A centre on the segment counts
/// as right of it, so polygons that share an edge share no pixel.
///
/// The position has 40 binary places. Its error stays under 2^-23, and a cut that misses a centre
/// misses it by 2^-17 or more, so the columns are exact.
class RowCuts {
 public:
  KILN_FORMULA explicit RowCuts(const Segment& segment) {
    const bool down = segment.to.y > segment.from.y;
    const Point top = down ? segment.from : segment.to;
    const Point bottom = down ? segment.to : segment.from;
    first_row = top.y;
    rows = bottom.y - top.y;
    const auto half_step =
        static_cast<std::int64_t>(static_cast<double>(bottom.x - top.x) * (0.5 * one) / rows);
    step_ = 2 * half_step;
    start_ = top.x * one + half_step + one / 2 - (one >> 20);
  }

  /// How many pixels of the row, counted from `first_row`, lie left of the segment.
  KILN_FORMULA int column(int row) const {
    return static_cast<int>((start_ + row * step_) >> places);
  }

  int first_row;
  int rows;

 private:
  static constexpr int places = 40;
  static constexpr std::int64_t one = std::int64_t{1} << places;

  std::int64_t start_;
  std::int64_t step_;
};

}  // namespace kiln::snake
