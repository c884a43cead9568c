#pragma once

// exp and log without branches, to a few units in the last place. Unlike the libraries', they run
// on vectors, and a compiler can lift them out of a loop over rows: log(sigma) is in most models.

#include "cuda/maths/mc_lanes.hpp"

namespace kiln::mc::elementary {

/// The floating-point format of X, which is float, double, or lanes of either.
template <class X, class T>
struct Format {
  static constexpr bool wide = sizeof(T) == sizeof(double);
  using Integer = typename Choice<wide, long long, int>::Type;
  using Integers = typename Choice<sizeof(X) == sizeof(T), Integer, Lanes<Integer>>::Type;

  static constexpr int fraction_bits = wide ? 52 : 23;
  static constexpr int bias = wide ? 1023 : 127;
  static constexpr T least_normal = wide ? T(0x1p-1022) : T(0x1p-126);
  /// Adding this rounds to a whole number, and leaves that number in the low bits.
  static constexpr T rounder = wide ? 0x1.8p52 : 0x1.8p23;
  /// The first part has so few digits that its multiples are exact.
  static constexpr T log_two_high = wide ? 0x1.62e42feep-1 : 0x1.62e4p-1;
  static constexpr T log_two_low = wide ? 0x1.a39ef35793c76p-33 : 0x1.7f7d1cp-20;

  KILN_FORMULA static Integers bits(X x) { return same_bits<Integers>(x); }
  KILN_FORMULA static Integer bits_of(T x) { return same_bits<Integer>(x); }
  KILN_FORMULA static X power_of_two(Integers exponent) {
    return same_bits<X>((exponent + bias) << fraction_bits);
  }
};

template <class T, class X>
KILN_COSTLY X exp(X x) {
  using F = Format<X, T>;
  constexpr T reach = F::wide ? 750 : 105;
  x = x < -reach ? -reach : x;
  x = x > reach ? reach : x;
  const X shifted = x * T(1.4426950408889634074) + F::rounder;
  const X whole = shifted - F::rounder;
  const X rest = x - whole * F::log_two_high - whole * F::log_two_low;

  constexpr int degree = F::wide ? 13 : 7;
  double coefficient = F::wide ? 1 / 6227020800.0 : 1 / 5040.0;
  X series = T(coefficient) - X{};
  KILN_UNROLL
  for (int power = degree; power > 0; --power) {
    coefficient *= power;
    series = series * rest + (power > 2 ? T(coefficient) : T(1));
  }
  // In two steps, which reach both infinity and the subnormal numbers.
  const auto exponent = F::bits(shifted) - F::bits_of(F::rounder);
  return series * F::power_of_two(exponent >> 1) * F::power_of_two(exponent - (exponent >> 1));
}

/// By the series of 2 atanh((m - 1) / (m + 1)), with m within a factor of sqrt(2) of 1.
template <class T, class X>
KILN_COSTLY X log(X x) {
  using F = Format<X, T>;
  const auto subnormal = x < F::least_normal;
  const auto bits = F::bits(subnormal ? x * T(0x1p54) : x);
  const auto exponent = (bits - F::bits_of(T(0.70710678118654752440))) >> F::fraction_bits;
  const X m = same_bits<X>(bits - (exponent << F::fraction_bits));
  const X whole = same_bits<X>(exponent + F::bits_of(F::rounder)) -
                  (subnormal ? F::rounder + 54 - X{} : F::rounder - X{});
  const X ratio = (m - 1) / (m + 1);
  const X squared = ratio * ratio;
  X series{};
  KILN_UNROLL
  for (int power = F::wide ? 19 : 9; power > 1; power -= 2) {
    series = (series + T(2.0 / power)) * squared;
  }
  const X result =
      whole * F::log_two_high + (2 * ratio + (ratio * series + whole * F::log_two_low));
  const X special = x == 0 ? T(-infinity()) : x < 0 ? T(not_a_number()) : x;
  return (x > 0) & (x < T(infinity())) ? result : special;
}

#ifdef __CUDACC_RTC__
/// Within 4e-7 of the logarithm, which near 1 is a large share of it.
KILN_FORMULA float rough_log(float x) { return __logf(x); }
KILN_FORMULA float quarter_sin(float angle) { return __sinf(angle); }
KILN_FORMULA float quarter_cos(float angle) { return __cosf(angle); }
KILN_FORMULA float rough_root(float x) { return sqrtf(fabsf(x)); }
#else
using Floats = Lanes<float>;

KILN_FORMULA Floats rough_log(Floats x) { return log<float>(x); }
/// Taylor series, within 4e-6 up to a quarter turn either way.
KILN_FORMULA Floats quarter_sin(Floats angle) {
  const Floats s = angle * angle;
  return angle * (1 + s * (-1.F / 6 + s * (1.F / 120 + s * (-1.F / 5040 + s * (1.F / 362880)))));
}
KILN_FORMULA Floats quarter_cos(Floats angle) {
  const Floats s = angle * angle;
  return 1 + s * (-0.5F + s * (1.F / 24 + s * (-1.F / 720 + s * (1.F / 40320 - s / 3628800))));
}
KILN_FORMULA Floats rough_root(Floats x) {
  return map_lanes<float>([](float one) { return __builtin_sqrtf(one); }, x);
}
#endif

}  // namespace kiln::mc::elementary
