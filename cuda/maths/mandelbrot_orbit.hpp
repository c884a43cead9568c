#pragma once

#include <limits>

#include "cuda/maths/mandelbrot_numbers.hpp"

// The escape iteration z -> z^2 + c. A method, Direct here or Perturbed, says how z is held and
// stepped. Engines take plain steps in batches, and call review() between batches.
namespace kiln::mandelbrot {

inline constexpr double escape_norm = 256.0 * 256.0;

/// True for infinities and NaN too, which steps past the escape lead to.
KILN_FORMULA bool has_escaped(const Complex& z) { return !(norm(z) <= escape_norm); }

/// How an orbit ended.
struct Escape {
  static constexpr int undecided = -1;  ///< It reached the limit.
  static constexpr int inside = -2;     ///< It never escapes.

  int count = undecided;
  float norm = 0;  ///< Of the first z outside.
};

/// All that an orbit's future depends on, besides c.
struct Phase {
  Complex z{0, 0};   ///< With Perturbed, the offset from the reference orbit,
  int index = 0;     ///< the place in that orbit,
  int exponent = 0;  ///< and a power of two that scales an offset too small for float64.
};

struct Orbit {
  Complex point;  ///< In pixels from the centre of the image.
  Complex c;      ///< With Perturbed, the offset from the centre.
  Phase now;
  unsigned count = 0;
  unsigned reviews = 0;
  Phase remembered{{std::numeric_limits<double>::quiet_NaN(), 0}};

  /// Brent's cycle test. It asks for equal bits, so it never changes a count.
  KILN_FORMULA bool repeats() {
    if (now.z == remembered.z && now.index == remembered.index &&
        now.exponent == remembered.exponent) {
      return true;
    }
    ++reviews;
    if ((reviews & (reviews - 1)) == 0) remembered = now;
    return false;
  }
};

/// Iterates z itself in float64.
struct Direct {
  Complex center;
  double pixel;

  KILN_FORMULA Orbit start(const Complex& point) const {
    return {.point = point, .c = multiply_add(pixel, point, center)};
  }

  /// The main cardioid and the disc of period 2.
  KILN_FORMULA static bool plainly_inside(const Complex& c, double margin = 0) {
    const double from_cusp = norm({c.re - 0.25, c.im});
    return from_cusp * (from_cusp + (c.re - 0.25)) < 0.25 * c.im * c.im - margin ||
           norm({c.re + 1, c.im}) < 0.0625 - margin;
  }

  KILN_FORMULA static Complex position(const Phase& phase) { return phase.z; }

  KILN_FORMULA static void step(Phase& phase, const Complex& c) {
    const auto [x, y] = phase.z;
#ifdef __CUDA_ARCH__
    // Doubling in the integer unit leaves three float64 operations. It turns 0 into 2^-1022.
    const double doubled = __hiloint2double(__double2hiint(x) + (1 << 20), __double2loint(x));
#else
    const double doubled = x + x;
#endif
    phase.z = {std::fma(x, x, std::fma(-y, y, c.re)), std::fma(doubled, y, c.im)};
  }

  KILN_FORMULA static bool step_with_care(Orbit& /*orbit*/) { return false; }
};

/// The ending of an orbit that has just escaped.
KILN_FORMULA Escape escape_at(const Complex& z, unsigned count, unsigned limit) {
  if (count > limit) return {Escape::undecided};
  return {static_cast<int>(count), static_cast<float>(norm(z))};
}

/// For an orbit that has not escaped, but is known to do so soon.
template <class Method>
KILN_FORMULA void step_to_escape(const Method& method, Orbit& orbit) {
  do {
    method.step(orbit.now, orbit.c);
    ++orbit.count;
  } while (!has_escaped(method.position(orbit.now)));
}

/// Whether the orbit has ended, and how. If not, it is ready for a batch of plain steps.
template <class Method>
KILN_FORMULA bool review(const Method& method, unsigned limit, Orbit& orbit, Escape& escape) {
  do {
    const Complex z = method.position(orbit.now);
    if (has_escaped(z)) {
      escape = escape_at(z, orbit.count, limit);
      return true;
    }
    if (orbit.count >= limit) {
      escape = {Escape::undecided};
      return true;
    }
    if (orbit.repeats()) {
      escape = {Escape::inside};
      return true;
    }
  } while (method.step_with_care(orbit));
  return false;
}

}  // namespace kiln::mandelbrot
