#pragma once

#include <memory>

#include "host/snake/canvas.hpp"
#include "host/snake/objects.hpp"

namespace kiln::snake {

/// The thick parts of a region, without the specks.
std::vector<Region> large_parts(const Region& region);

/// A snake that takes its background from a band around it. Between fits, its window follows the
/// polygon, and whatever the polygon has reached through a corridor is hidden from it: neighbouring
/// objects, and its own holes.
class Growth {
 public:
  /// It gives up once the box around it has more than `most_pixels`.
  Growth(Polygon start, std::int64_t most_pixels);

  bool done() const { return done_; }
  Bounds next_window(const Canvas& canvas) const;
  /// The next fit. Its levels are held here until `take`.
  Fit next_fit(const Canvas& canvas, FitOptions options);
  /// `taken` is what has been erased from the canvas.
  void take(const Fit& fit, const Canvas& canvas, const Region& taken);

  const Object& object() const { return object_; }
  /// The sums of the band around it.
  const Sums& outside() const { return outside_; }

 private:
  bool cut_corridors(const Region& taken);

  std::int64_t most_pixels_;
  Region seed_;
  Object object_;
  Sums outside_;
  Region hidden_;
  std::unique_ptr<Canvas> window_;
  int fits_ = 0;
  bool done_ = false;
};

}  // namespace kiln::snake
