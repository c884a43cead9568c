#pragma once

// Where an output sample falls among the input samples. A position is a whole sample and a
// fraction, found from the output's number alone, so it is as good ten hours in as at the start.

#include <cmath>
#include <cstdint>

#include "cuda/maths/portable.hpp"

namespace kiln::resample {

struct Position {
  std::int64_t whole = 0;
  double fraction = 0;  ///< From 0 to 1.
};

KILN_FORMULA Position moved(Position position, double samples) {
  const double sum = position.fraction + samples;
  const double carry = std::floor(sum);
  return {position.whole + static_cast<std::int64_t>(carry), sum - carry};
}

/// The line `start + tick * step`, with the step held to 106 bits as the sum of two numbers.
struct Clock {
  double step = 1;
  double step_rest = 0;
  Position start;

  /// With a step of a * b / divisor.
  static Clock with_step(double a, double b, double divisor) {
    const double product = a * b;
    const double step = product / divisor;
    return {step, (std::fma(a, b, -product) + std::fma(-step, divisor, product)) / divisor};
  }

  KILN_FORMULA Position at(double tick) const {
    const double whole = std::floor(tick * step);
    return moved({start.whole + static_cast<std::int64_t>(whole), start.fraction},
                 std::fma(tick, step_rest, std::fma(tick, step, -whole)));
  }
};

/// The positions of a block of outputs: listed, or else those of a clock from a tick on.
struct Positions {
  const Position* listed = nullptr;
  Clock clock;
  std::int64_t first_tick = 0;

  KILN_FORMULA Position operator[](std::int64_t i) const {
    return listed != nullptr ? listed[i] : clock.at(static_cast<double>(first_tick + i));
  }
};

/// An angle, as its sine and cosine.
template <class Real>
struct Turn {
  Real sine;
  Real cosine;

  /// Of pi * x. Exact where x is whole.
  KILN_FORMULA static Turn of_half_turns(double x) {
    constexpr double pi = 3.14159265358979323846;
    const double nearest = std::rint(x);
    const double sign = static_cast<std::int64_t>(nearest) % 2 == 0 ? 1 : -1;
    return {static_cast<Real>(sign * std::sin(pi * (x - nearest))),
            static_cast<Real>(sign * std::cos(pi * (x - nearest)))};
  }

  KILN_FORMULA Turn operator-(Turn other) const {
    return {sine * other.cosine - cosine * other.sine, cosine * other.cosine + sine * other.sine};
  }
};

}  // namespace kiln::resample
