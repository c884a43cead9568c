#pragma once

#include "cuda/maths/snake_sums.hpp"
#include "host/core/large_vector.hpp"
#include "host/snake/polygon.hpp"

namespace kiln::snake {

/// A copy of the levels in a box of the image, from which regions can be erased. Coordinates are
/// the image's.
class Canvas {
 public:
  explicit Canvas(const LevelView& image);
  Canvas(const Canvas& from, const Bounds& box);

  const Bounds& box() const { return box_; }
  /// With its corner at (0, 0).
  LevelView view() const { return {levels_.data(), box_.width(), box_.height()}; }

  /// The pixels of a region that are in the box and have data.
  Region with_data(const Region& region) const;
  /// Of pixels that have data.
  Sums sums(const Region& region) const;
  /// What lies outside the box is ignored.
  void erase(const Region& region);

 private:
  std::int64_t index(int x, int y) const {
    return std::int64_t{y - box_.y0} * box_.width() + (x - box_.x0);
  }

  Bounds box_;
  LargeVector<std::uint32_t> levels_;
};

}  // namespace kiln::snake
