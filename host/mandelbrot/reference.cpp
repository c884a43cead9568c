#include "host/mandelbrot/reference.hpp"

#include "host/core/error.hpp"
#include "host/core/machine.hpp"
#include "host/core/stopwatch.hpp"

namespace kiln::mandelbrot {
namespace {

/// Bits below a pixel's size.
constexpr int guard_bits = 64;
/// log2 of the distance, in pixels, at which a zero of Z ends the reference.
constexpr int near_enough = 10;
/// An orbit that escapes within 2^31 steps never has a derivative as small as 2^this.
constexpr int attracted_exponent = -80;
/// A smaller Z is stored at this size, where plain steps take it for zero.
constexpr int least_stored_exponent = -900;

mpfr_prec_t bits_for(double resolution) {
  return guard_bits + static_cast<mpfr_prec_t>(std::max(-resolution, 0.0));
}

Leap join(const Leap& first, const Leap& second) {
  const auto through = [&](const Extended& factor) {
    return static_cast<float>(second.offset_reach - log2_modulus(factor));
  };
  return {second.a * first.a, multiply_add(second.a, first.b, second.b),
          std::min(first.offset_reach, through(first.a)),
          std::min({first.c_reach, second.c_reach, through(first.b)})};
}

}  // namespace

Reference::Reference(const std::array<std::string, 2>& center, double resolution)
    : c_re_(center[0], bits_for(resolution)),
      c_im_(center[1], bits_for(resolution)),
      re_("0", bits_for(resolution)),
      im_("0", bits_for(resolution)),
      sum_("0", bits_for(resolution)),
      difference_("0", bits_for(resolution)) {}

// The answer does not depend on how far other frames have taken the orbit.
std::optional<int> Reference::known_end(double resolution, int limit) const {
  const auto near = std::ranges::partition_point(approaches_, [&](const Approach& approach) {
    return approach.log2_distance > resolution + near_enough;
  });
  if (near != approaches_.end()) return std::min(near->index, limit);
  if (last() >= limit) return limit;
  if (ending_ == Ending::none) return std::nullopt;
  return ending_ == Ending::escaped ? last() : approaches_.back().index;
}

std::optional<int> Reference::reach(double resolution, int limit, double seconds) {
  constexpr int steps_between_clocks = 16;
  const Stopwatch elapsed;
  while (!known_end(resolution, limit)) {
    step();
    if (last() % steps_between_clocks == 0 && elapsed.seconds() > seconds) break;
  }
  return known_end(resolution, limit);
}

void Reference::step() {
  constexpr int first_large = 1 << 22;
  if (last() >= first_large && values_.size() == values_.capacity() &&
      4 * bytes * last() > static_cast<double>(available_memory())) {
    fail("the reference orbit has outgrown host memory at {} iterations", last());
  }
  dc_ = multiply_add(twice(at(last())), dc_, extended({1, 0}));

  mpfr_add(sum_, re_, im_, MPFR_RNDN);
  mpfr_sub(difference_, re_, im_, MPFR_RNDN);
  mpfr_mul(im_, im_, re_, MPFR_RNDN);
  mpfr_mul_2ui(im_, im_, 1, MPFR_RNDN);
  mpfr_add(im_, im_, c_im_, MPFR_RNDN);
  mpfr_mul(re_, sum_, difference_, MPFR_RNDN);
  mpfr_add(re_, re_, c_re_, MPFR_RNDN);

  const Extended im = im_.to_extended();
  const Extended z = re_.to_extended() + Extended{{0, im.mantissa.re}, im.exponent};
  const int scaled_by = std::min(z.exponent - least_stored_exponent, 0);
  values_.push_back(plain({z.mantissa, z.exponent - scaled_by}));
  exponents_.push_back(scaled_by);
  if (last() % Leap::shortest == 0) add_leaps();

  const int distance = z.exponent - dc_.exponent;
  if (approaches_.empty() || distance < approaches_.back().log2_distance) {
    approaches_.push_back({last(), distance});
  }
  dz_ = twice(z * dz_);
  if (dz_.exponent < attracted_exponent) ending_ = Ending::attracted;
  if (has_escaped(values_.back())) ending_ = Ending::escaped;
}

void Reference::add_leaps() {
  Leap leap{.a = extended({1, 0}), .offset_reach = INFINITY, .c_reach = INFINITY};
  for (int index = last() - Leap::shortest + 1; index <= last(); ++index) {
    const Extended z = at(index);
    leap.offset_reach =
        std::min(leap.offset_reach, static_cast<float>(z.exponent - leap.a.exponent));
    leap.c_reach = std::min(leap.c_reach, static_cast<float>(z.exponent - leap.b.exponent));
    leap.a = twice(z) * leap.a;
    leap.b = multiply_add(twice(z), leap.b, extended({1, 0}));
  }
  const int end = last() / Leap::shortest;
  leaps_.resize(2 * end - 1);
  leaps_.back() = leap;
  for (int units = 2; end % units == 0; units *= 2) {
    const int first = end - units;
    const int half = units / 2;
    leaps_[Leap::place(first, units)] =
        join(leaps_[Leap::place(first, half)], leaps_[Leap::place(first + half, half)]);
  }
}

void Reference::state(Archive& archive) {
  archive(re_, im_, dc_, dz_, ending_, exponents_, approaches_);
  values_.resize(exponents_.size());
  leaps_.resize(std::max(2 * (last() / Leap::shortest) - 1, 0));
  archive.bytes(std::as_writable_bytes(std::span(values_)));
  archive.bytes(std::as_writable_bytes(std::span(leaps_)));
}

}  // namespace kiln::mandelbrot
