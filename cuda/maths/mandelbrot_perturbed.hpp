#pragma once

#include "cuda/maths/mandelbrot_orbit.hpp"

namespace kiln::mandelbrot {

/// A run of steps in which the square of the offset d is negligible, so that d -> a d + b c.
struct Leap {
  static constexpr int shortest = 16;

  Extended a;
  Extended b;
  /// log2 of the d, and of the c, that would make the offset as large as the reference on the way.
  float offset_reach = 0;
  float c_reach = 0;

  /// The leap of `units` * shortest steps from index 1 + `first` * shortest, where `units` is a
  /// power of two that divides `first`. This is a binary tree's order, so a table grows at its end.
  KILN_FORMULA static int place(int first, int units) { return 2 * first + units - 1; }
};

/// Iterates the offset d from the orbit Z of the image's centre: d -> (2 Z + d) d + c.
///
/// When the orbit comes much nearer to 0 than to Z, or Z ends, it is rebased: it goes on as an
/// offset from Z's start. Small offsets leap by bilinear approximation. Both are Zhuoran's methods,
/// as set out in the manual of Claude Heiland-Allen's Fraktaler 3.
struct Perturbed {
  static constexpr int stride = Leap::shortest;
  static constexpr int batch = 2 * stride;
  /// Offsets above 2^this can be squared in float64, and dwarf a c that float64 cannot hold.
  static constexpr int least_plain_exponent = -200;
  /// For Direct::plainly_inside, of a point that has been rounded to float64.
  static constexpr double rounding_margin = 1e-14;

  const Complex* reference;  ///< Z, from index 0 to `last`.
  const int* exponents;      ///< 0, or the power of two that scales a Z too small for float64.
  const Leap* leaps;
  int last;
  int tolerance;  ///< log2 of the largest |d / Z| within a leap.
  Extended pixel;

  KILN_FORMULA Extended c_of(const Complex& point) const {
    return extended(pixel.mantissa.re * point, pixel.exponent);
  }

  KILN_FORMULA Orbit start(const Complex& point) const {
    return {.point = point, .c = plain(c_of(point))};
  }

  /// The cardioid's formula, and so its error, falls with the square of the distance to the cusp.
  KILN_FORMULA bool plainly_inside(const Complex& c) const {
    const Complex point = reference_at(1) + c;
    const double scale = norm({point.re - 0.25, point.im}) + rounding_margin * rounding_margin;
    return Direct::plainly_inside(point, rounding_margin * scale);
  }

  KILN_FORMULA Complex reference_at(int index, int ahead = 0) const {
    const Complex* place = reference + index + ahead;
#ifdef __CUDA_ARCH__
    const double2 value = __ldg(reinterpret_cast<const double2*>(place));
    return {value.x, value.y};
#else
    return {place->re, place->im};
#endif
  }

  KILN_FORMULA Complex position(const Phase& phase) const {
    return reference_at(phase.index) + (phase.exponent == 0 ? phase.z : Complex{0, 0});
  }

  /// Waiting until z is 8 times smaller than the offset risks 6 of 53 bits, and makes this rare.
  KILN_FORMULA static bool must_rebase(const Complex& z, const Complex& offset) {
    return rough_size(z, 3) < rough_size(offset);
  }

  /// Has no branch, so that orbits that rebase at different times still step together.
  KILN_FORMULA void step(Phase& phase, const Complex& c, const Complex& base) const {
    const Complex z = base + phase.z;
    const bool rebase = must_rebase(z, phase.z) | (phase.index == last);
    const Complex offset{rebase ? z.re : phase.z.re, rebase ? z.im : phase.z.im};
    phase.z = multiply_add(multiply_add(rebase ? 0.0 : 1.0, base, z), offset, c);
    phase.index = rebase ? 1 : phase.index + 1;
  }

  KILN_FORMULA void step(Phase& phase, const Complex& c) const {
    step(phase, c, reference_at(phase.index));
  }

  /// A stride of steps, to the same bits, unless one of them would rebase. It makes no choices, and
  /// no load waits for the step before.
  KILN_FORMULA bool coast(Phase& phase, const Complex& c) const {
    if (phase.index > last - stride) return false;
    Complex offset = phase.z;
    bool rebase = false;
    KILN_UNROLL
    for (int i = 0; i < stride; ++i) {
      const Complex base = reference_at(phase.index, i);
      const Complex z = base + offset;
      rebase |= must_rebase(z, offset);
      offset = multiply_add(base + z, offset, c);
    }
    if (!rebase) phase = {offset, phase.index + stride};
    return !rebase;
  }

  KILN_FORMULA void run_batch(Phase& phase, const Complex& c) const {
    for (int done = 0; done < batch; done += stride) {
      if (coast(phase, c)) continue;
      KILN_UNROLL
      for (int i = 0; i < stride; ++i) step(phase, c);
    }
  }

  KILN_FORMULA Complex position(const Complex& offset, int index) const {
    return reference_at(index) + offset;
  }

  KILN_FORMULA void step(Complex& offset, int& index, const Complex& c) const {
    Phase phase{offset, index};
    step(phase, c);
    offset = phase.z;
    index = phase.index;
  }

  KILN_FORMULA Extended position(const Extended& offset, int index) const {
    return extended(reference_at(index), exponents[index]) + offset;
  }

  KILN_FORMULA void step(Extended& offset, int& index, const Extended& c) const {
    const Extended base = extended(reference_at(index), exponents[index]);
    const Extended z = base + offset;
    const bool rebase = at_most(z, offset) || index == last;
    offset = multiply_add(rebase ? z : base + z, rebase ? z : offset, c);
    index = rebase ? 1 : index + 1;
  }

  /// Takes the longest leap that is accurate and ends by index `end`, if there is one.
  KILN_FORMULA const Leap* leap(Extended& offset, int& index, const Extended& c, int end) const {
    if (index % Leap::shortest != 1) return nullptr;
    const int first = index / Leap::shortest;
    const int room = (end - index) / Leap::shortest;
    const auto offset_size = static_cast<float>(offset.exponent - tolerance);
    const auto c_size = static_cast<float>(c.exponent - tolerance);
    int units = 0;
    for (int longer = 1; longer <= room && (first & (longer - 1)) == 0; longer *= 2) {
      const Leap& tried = leaps[Leap::place(first, longer)];
      if (offset_size >= tried.offset_reach || c_size >= tried.c_reach) break;
      units = longer;
    }
    if (units == 0) return nullptr;
    const Leap& taken = leaps[Leap::place(first, units)];
    offset = multiply_add(taken.a, offset, taken.b * c);
    index += units * Leap::shortest;
    return &taken;
  }

  /// A quick test, before the table of leaps is read.
  KILN_FORMULA bool may_leap(const Complex& offset) const {
    return rough_size(offset) < rough_size({power_of_two(tolerance), 0});
  }
  KILN_FORMULA bool may_leap(const Extended& offset) const { return offset.exponent < tolerance; }

  /// Moves a small offset on by a leap, or by a step towards one. False if a batch serves better.
  KILN_FORMULA bool step_with_care(Orbit& orbit) const {
    Phase& now = orbit.now;
    if (now.exponent == 0 && !may_leap(now.z)) return false;
    if (now.exponent == 0 && now.index % Leap::shortest != 1 &&
        rough_size(now.z) > rough_size({power_of_two(least_plain_exponent), 0})) {
      step(now, orbit.c);
      ++orbit.count;
      return true;
    }
    const Extended c = c_of(orbit.point);
    Extended offset = extended(now.z, now.exponent);
    const int from = now.index;
    if (leap(offset, now.index, c, last) != nullptr) {
      orbit.count += now.index - from;
    } else if (offset.exponent > least_plain_exponent && from % Leap::shortest == 1) {
      return false;
    } else {
      step(offset, now.index, c);
      ++orbit.count;
    }
    const bool fits = offset.exponent > least_plain_exponent;
    now.z = fits ? plain(offset) : offset.mantissa;
    now.exponent = fits ? 0 : offset.exponent;
    return true;
  }
};

}  // namespace kiln::mandelbrot
