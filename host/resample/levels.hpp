#pragma once

#include <algorithm>
#include <cmath>

#include "cuda/maths/resample_filters.hpp"

namespace kiln::resample {

/// How far samples reach from zero, each way. A NaN counts as infinite.
struct Levels {
  double above = 0;
  double below = 0;

  double peak() const { return std::max(above, below); }
  bool finite() const { return std::isfinite(peak()); }
  void include(Levels other) {
    above = std::max(above, other.above);
    below = std::max(below, other.below);
  }
};

template <class Real>
Levels find_levels(Block<const Real> block);

}  // namespace kiln::resample
