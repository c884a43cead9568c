#pragma once

#include <algorithm>
#include <cmath>

namespace kiln {

/// The modified Bessel function I₀, by its series, which has no cancellation.
inline double bessel_i0(double x) {
  double sum = 1;
  double term = 1;
  for (double k = 1; term > 1e-17 * sum; ++k) {
    term *= x * x / (4 * k * k);
    sum += term;
  }
  return sum;
}

/// The Kaiser window at `position` from −1 to 1, which is 1 in the middle.
inline double kaiser_window(double position, double shape) {
  return bessel_i0(shape * std::sqrt(std::max(0.0, 1 - position * position))) / bessel_i0(shape);
}

}  // namespace kiln
