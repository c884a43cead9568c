#pragma once

#include <cstdint>

#include "cuda/maths/resample_clock.hpp"

namespace kiln::resample {

/// The output rate over the input rate, exactly and in lowest terms.
struct Ratio {
  using Integer = __int128_t;
  /// Either way. With it, and signals under `longest`, no product here overflows.
  static constexpr double largest = 65536;
  static constexpr std::int64_t longest = std::int64_t{1} << 40;

  Integer up = 1;
  Integer down = 1;

  /// A rate counts as the decimal that it was written as: 0.1 is a tenth.
  static Ratio of_rates(double output, double input);

  Ratio times(Integer numerator, Integer denominator) const;
  double value() const { return static_cast<double>(up) / static_cast<double>(down); }
  /// Rounded up.
  std::int64_t outputs_for(std::int64_t inputs) const;
  /// Ticks once for each output, and counts inputs.
  Clock clock() const;
};

}  // namespace kiln::resample
