#pragma once

#include <vector>

#include "cuda/maths/snake_criterion.hpp"
#include "host/snake/canvas.hpp"

namespace kiln::snake {

/// A square that differs from the band around it, in the image's pixels.
struct Seed {
  Bounds box;
  Bounds surround;
  Polarity polarity;
  bool unlike_background;  ///< More so than its band is.
  double contrast;         ///< The least that its gain vouches for.
};

/// A canvas as it is now, in cells.
class Survey {
 public:
  Survey(const Canvas& canvas, const Law& law);
  Survey(const Survey&) = delete;
  Survey& operator=(const Survey&) = delete;

  std::int64_t valid_pixels() const {
    return static_cast<std::int64_t>(cells_.in(cells_.all()).count);
  }
  double dispersion() const;
  /// Those of all sizes that gain at least this much.
  std::vector<Seed> seeds(double least_gain) const;

 private:
  double background_mean() const;
  Bounds in_image(const Bounds& cells) const;

  Bounds box_;
  Law law_;
  CellSums cells_;
  std::vector<Sums> table_;
};

/// Marks on a coarse grid over a box of the image. A mark left on account of a large seed does not
/// concern much smaller ones, which may be objects within the same area.
class Marks {
 public:
  explicit Marks(const Bounds& box);

  void mark(const Bounds& area, int seed_side = 0);
  void mark(const Region& region, int seed_side = 0);
  bool any_in(const Bounds& area) const;

 private:
  Bounds in_cells(const Bounds& area) const;

  Bounds box_;
  CellSums grid_;
  std::vector<std::uint16_t> least_sides_;  ///< Of the areas that each cell's marks concern.
};

}  // namespace kiln::snake
