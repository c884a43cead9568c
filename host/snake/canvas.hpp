#pragma once

#include <cmath>

#include "cuda/maths/snake_sums.hpp"
#include "host/core/large_vector.hpp"
#include "host/snake/polygon.hpp"

namespace kiln::snake {

/// Calls `visit` on the parts of a span that have data.
template <class Visit>
void for_each_valid_run(const LevelView& levels, const Span& span, const Visit& visit) {
  if (levels.level_bytes == 2 && levels.missing == no_level) return visit(span);
  const std::int64_t row = std::int64_t{span.y} * levels.width;
  for (int x = span.x0; x < span.x1; ++x) {
    const int first = x;
    while (x < span.x1 && levels.at(row + x) != levels.missing) ++x;
    if (x > first) visit(Span{span.y, first, x});
  }
}

/// Of the pixels that have data.
Sums sums_in(const LevelView& levels, const Region& region);

inline double mean_of(const Sums& sums) {
  return static_cast<double>(sums.values) / static_cast<double>(sums.count);
}

inline double deviation_of(const Sums& sums) {
  const double mean_square = static_cast<double>(sums.squares) / static_cast<double>(sums.count);
  return std::sqrt(std::max(mean_square - mean_of(sums) * mean_of(sums), 0.0));
}

/// A copy of the levels in a box of the image, from which regions can be erased. Coordinates are
/// the image's.
class Canvas {
 public:
  explicit Canvas(const LevelView& image);
  Canvas(const Canvas& from, const Bounds& box);
  Canvas(Canvas&&) = default;

  const Bounds& box() const { return box_; }
  /// With its corner at (0, 0).
  LevelView view() const { return {levels_.data(), box_.width(), box_.height()}; }
  std::span<std::uint32_t> row(int y) {
    return std::span(levels_).subspan(index(box_.x0, y), box_.width());
  }

  /// The pixels of a region that are in the box and have data.
  Region with_data(const Region& region) const;
  bool has_data(const Region& region) const {
    return area_of(with_data(region)) == area_of(region);
  }
  Sums sums(const Region& region) const { return sums_in(view(), in_view(region)); }
  /// What lies outside the box is ignored.
  void erase(const Region& region);

 private:
  std::int64_t index(int x, int y) const {
    return std::int64_t{y - box_.y0} * box_.width() + (x - box_.x0);
  }
  Region in_view(const Region& region) const {
    return shifted(clipped(region, box_), -box_.x0, -box_.y0);
  }

  Bounds box_;
  LargeVector<std::uint32_t> levels_;
};

}  // namespace kiln::snake
