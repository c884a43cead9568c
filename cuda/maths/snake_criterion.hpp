#pragma once

#include <cstdint>
#include <cstring>

#include "cuda/maths/snake_sums.hpp"

namespace kiln::snake {

enum class Noise : std::uint8_t { gaussian, gaussian_shared, gamma, poisson };
enum class Polarity : std::int8_t { dark = -1, either = 0, bright = 1 };

struct Law {
  Noise noise = Noise::gaussian;
  Polarity polarity = Polarity::either;
  double level_size = 1;  ///< In the image's units. Only the Poisson law depends on it.

  KILN_FORMULA bool is_gaussian() const { return noise <= Noise::gaussian_shared; }
};

/// The natural logarithm, to a few units in the last place. The libraries' logarithms round
/// differently on the CPU and the GPU, which would send a snake down different paths.
KILN_FORMULA double same_log(double x) {
  constexpr std::uint64_t root_half_bits = 0x3fe6a09e667f3bcd;
  std::uint64_t bits =
      0;  // Unsigned, as the sums of a trial polygon that crosses itself may be negative.
  std::memcpy(&bits, &x, sizeof x);
  const std::int64_t exponent = static_cast<std::int64_t>(bits - root_half_bits) >> 52;
  bits -= static_cast<std::uint64_t>(exponent) << 52;
  std::memcpy(&x, &bits, sizeof x);
  // log x = 2 atanh s, with |s| under 0.172. Two chains of terms run side by side.
  const double s = (x - 1) / (x + 1);
  const double s2 = s * s;
  const double s4 = s2 * s2;
  const double even = 2.0 + s4 * (2.0 / 5 + s4 * (2.0 / 9 + s4 * (2.0 / 13 + s4 * (2.0 / 17))));
  const double odd = 2.0 / 3 + s4 * (2.0 / 7 + s4 * (2.0 / 11 + s4 * (2.0 / 15 + s4 * (2.0 / 19))));
  return static_cast<double>(exponent) * 0.6931471805599453 + s * (even + s2 * odd);
}

/// The gain of what is no region at all: a polygon that has no pixels, or is inside out.
inline constexpr double no_gain = -1e100;

/// The log-likelihood, in nats, that an image gains when it is split into two regions with their
/// own parameters (Chesnaud, Réfrégier and Boulet 1999). The gamma law is that of one look.
///
/// Each region's variance or gamma mean is estimated with one extra, average pixel, and a variance
/// includes that of rounding to levels. So a few equal pixels never gain without bound.
class Criterion {
 public:
  KILN_FORMULA Criterion(const Law& law, const Sums& whole) : law_(law), whole_(whole) {
    const double count = real(whole.count > 0 ? whole.count : 1);
    if (law.is_gaussian()) {
      prior_ = scatter(whole, 1 / count) / count;
      inverse_ = 1 / (prior_ + prior_ / count + rounding_variance);
    } else {
      prior_ = real(whole.values > 0 ? whole.values : 1) / count;
      inverse_ = 1 / prior_;
    }
  }

  /// Negative for an object of the wrong polarity.
  KILN_FORMULA double gain(const Sums& inside) const {
    if (inside.count == 0 || inside.count > whole_.count) return no_gain;
    if (law_.noise == Noise::gamma && whole_.values == 0) return no_gain;
    if (inside.count == whole_.count) return 0;
    const Sums outside = whole_ - inside;
    const double gain =
        law_.noise == Noise::gaussian_shared ? pooled(inside, outside) : of(inside) + of(outside);
    if (law_.polarity == Polarity::either) return gain;
    return polarity(inside) == law_.polarity || gain < 0 ? gain : -gain;
  }

  KILN_FORMULA Polarity polarity(const Sums& inside) const {
    return real(inside.values) * real(whole_.count) > real(whole_.values) * real(inside.count)
               ? Polarity::bright
               : Polarity::dark;
  }

 private:
  static constexpr double rounding_variance = 1.0 / 12;

  KILN_FORMULA static double real(std::uint64_t sum) {
    return static_cast<double>(static_cast<std::int64_t>(sum));
  }

  /// The sum of squares about the mean. The whole part of the mean is taken out in integers, so
  /// nothing cancels in floating point.
  KILN_FORMULA static double scatter(const Sums& sums, double per_pixel) {
    const auto centre =
        static_cast<std::uint64_t>(static_cast<std::int64_t>(real(sums.values) * per_pixel));
    const std::uint64_t rest = sums.values - centre * sums.count;
    return real(sums.squares - centre * (sums.values + rest)) - real(rest) * real(rest) * per_pixel;
  }

  KILN_FORMULA double gaussian(double count, double per_pixel, double scattered) const {
    return -0.5 * count *
           same_log(((scattered + prior_) * per_pixel + rounding_variance) * inverse_);
  }

  KILN_FORMULA double pooled(const Sums& a, const Sums& b) const {
    return gaussian(real(whole_.count), 1 / real(whole_.count),
                    scatter(a, 1 / real(a.count)) + scatter(b, 1 / real(b.count)));
  }

  KILN_FORMULA double of(const Sums& region) const {
    const double count = real(region.count);
    const double values = real(region.values);
    if (law_.noise == Noise::gaussian)
      return gaussian(count, 1 / count, scatter(region, 1 / count));
    if (law_.noise == Noise::gamma) {
      return -(count + 1) * same_log((values + prior_) / (count + 1) * inverse_);
    }
    return values * law_.level_size * same_log(values / count * inverse_);
  }

  Law law_;
  Sums whole_;
  double prior_;    ///< The whole's variance, or its mean.
  double inverse_;  ///< Of the estimate for the whole.
};

}  // namespace kiln::snake
