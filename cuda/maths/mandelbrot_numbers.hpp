#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>

#include "cuda/maths/portable.hpp"

// Complex numbers for the escape iteration. Every fused operation is written out, and the compilers
// add none, so that the CPU and the GPU round alike.
namespace kiln::mandelbrot {

struct alignas(16) Complex {
  double re;
  double im;
};

KILN_FORMULA bool operator==(const Complex& a, const Complex& b) {
  return a.re == b.re && a.im == b.im;
}
KILN_FORMULA Complex operator+(const Complex& a, const Complex& b) {
  return {a.re + b.re, a.im + b.im};
}
KILN_FORMULA Complex operator-(const Complex& a, const Complex& b) {
  return {a.re - b.re, a.im - b.im};
}
KILN_FORMULA Complex operator*(double a, const Complex& b) { return {a * b.re, a * b.im}; }
KILN_FORMULA Complex operator*(const Complex& a, const Complex& b) {
  return {std::fma(a.re, b.re, -(a.im * b.im)), std::fma(a.re, b.im, a.im * b.re)};
}
KILN_FORMULA Complex multiply_add(double a, const Complex& b, const Complex& c) {
  return {std::fma(a, b.re, c.re), std::fma(a, b.im, c.im)};
}
KILN_FORMULA Complex multiply_add(const Complex& a, const Complex& b, const Complex& c) {
  return {std::fma(a.re, b.re, std::fma(-a.im, b.im, c.re)),
          std::fma(a.re, b.im, std::fma(a.im, b.re, c.im))};
}
/// The square of the modulus.
KILN_FORMULA double norm(const Complex& z) { return std::fma(z.re, z.re, z.im * z.im); }

KILN_FORMULA Complex operator/(const Complex& a, const Complex& b) {
  return a * ((1 / norm(b)) * Complex{b.re, -b.im});
}
KILN_FORMULA Complex twice(const Complex& z) { return z + z; }

/// Orders numbers, times 2^shift, by the first 20 bits of their larger part. A GPU does that in its
/// float32 and integer units.
KILN_FORMULA auto rough_size(const Complex& z, int shift = 0) {
#ifdef __CUDA_ARCH__
  const float size = fmaxf(fabsf(__int_as_float(__double2hiint(z.re))),
                           fabsf(__int_as_float(__double2hiint(z.im))));
  return __int_as_float(__float_as_int(size) + (shift << 20));
#else
  constexpr std::uint64_t mask = 0x7FFFFFFF00000000;
  const auto re = std::bit_cast<double>(std::bit_cast<std::uint64_t>(z.re) & mask);
  const auto im = std::bit_cast<double>(std::bit_cast<std::uint64_t>(z.im) & mask);
  return (re > im ? re : im) * (1 << shift);
#endif
}

/// Zero below float64's normal range, and 2^1023 above it.
KILN_FORMULA double power_of_two(int exponent) {
  const int biased = std::min(std::max(exponent + 1023, 0), 2046);
  return std::bit_cast<double>(static_cast<std::uint64_t>(biased) << 52);
}

/// mantissa * 2^exponent, for sizes beyond float64's. The mantissa's larger part is in [1, 2).
struct Extended {
  static constexpr int largest_exponent = 1 << 28;

  Complex mantissa{0, 0};
  int exponent = -largest_exponent;
};

KILN_FORMULA Extended extended(const Complex& value, int exponent = 0) {
  const auto biased = [](double part) {
    return static_cast<int>(std::bit_cast<std::uint64_t>(part) >> 52) & 0x7FF;
  };
  const int shift = std::max(biased(value.re), biased(value.im)) - 1023;
  constexpr int largest = Extended::largest_exponent;
  if (shift == -1023 || exponent + shift < -largest) return {};
  return {power_of_two(-shift) * value, std::min(exponent + shift, int{largest})};
}

KILN_FORMULA Complex plain(const Extended& z) { return power_of_two(z.exponent) * z.mantissa; }

KILN_FORMULA Extended operator+(const Extended& a, const Extended& b) {
  const int exponent = std::max(a.exponent, b.exponent);
  return extended(multiply_add(power_of_two(a.exponent - exponent), a.mantissa,
                               power_of_two(b.exponent - exponent) * b.mantissa),
                  exponent);
}
KILN_FORMULA Extended operator-(const Extended& a, const Extended& b) {
  return a + Extended{{-b.mantissa.re, -b.mantissa.im}, b.exponent};
}
KILN_FORMULA Extended operator*(const Extended& a, const Extended& b) {
  return extended(a.mantissa * b.mantissa, a.exponent + b.exponent);
}
KILN_FORMULA Extended multiply_add(const Extended& a, const Extended& b, const Extended& c) {
  return Extended{a.mantissa * b.mantissa, a.exponent + b.exponent} + c;
}
KILN_FORMULA Extended operator/(const Extended& a, const Extended& b) {
  return extended(a.mantissa / b.mantissa, a.exponent - b.exponent);
}
KILN_FORMULA Extended twice(const Extended& z) { return {z.mantissa, z.exponent + 1}; }

/// Whether |a| <= 2^shift |b|.
KILN_FORMULA bool at_most(const Extended& a, const Extended& b, int shift = 0) {
  return norm(a.mantissa) <= norm(b.mantissa) * power_of_two(2 * (b.exponent + shift - a.exponent));
}

KILN_FORMULA bool at_most(const Complex& a, const Complex& b, int shift = 0) {
  return norm(a) <= norm(b) * power_of_two(2 * shift);
}

/// For formulas that are written once for both kinds of number.
KILN_FORMULA void convert(const Extended& from, Extended& to) { to = from; }
KILN_FORMULA void convert(const Extended& from, Complex& to) { to = plain(from); }
template <std::same_as<Extended> Same>
KILN_FORMULA Extended extended(const Same& z) {
  return z;
}

inline double log2_modulus(const Extended& z) {
  return z.exponent + std::log2(std::max(norm(z.mantissa), 1.0)) / 2;
}

}  // namespace kiln::mandelbrot
