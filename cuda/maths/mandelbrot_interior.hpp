#pragma once

#include "cuda/maths/mandelbrot_perturbed.hpp"

namespace kiln::mandelbrot {

/// Shows that a whole disc of points never escapes, however slowly their orbits settle.
///
/// Newton's method finds an attracting cycle of the disc's centre. Its multiplier m maps the
/// hyperbolic component one to one onto the unit disc, so by Koebe's quarter theorem the component
/// reaches at least (1 - |m|^2) / (4 |dm/dc|) from the centre.
///
/// Number is Extended, or the much quicker Complex where float64 holds a pixel's size squared.
template <class Number>
class InteriorProof {
 public:
  /// Gives up after `steps` steps and leaps.
  KILN_FORMULA InteriorProof(const Perturbed& method, const Complex& point, int steps)
      : method_(method), c_(number(method.c_of(point))), steps_left_(steps) {}

  /// The periods tried are the times at which the orbit is nearer to 0 than ever before.
  KILN_FORMULA bool covers(double radius_in_pixels) {
    Walk walk{.offset = c_, .index = 1, .count = 1};
    Number nearest = real(4);
    while (steps_left_ > 0 && walk.count < longest_period) {
      const Number z = method_.position(walk.offset, walk.index);
      if (!at_most(z, real(2))) return false;
      if (!at_most(nearest, z)) {
        nearest = z;
        // In the component's own copy of the plane, z dz is this point's c, which must be small.
        Walk cycle;
        if (at_most(z * walk.dz, real(1), 1) && find_cycle(z, walk.count, cycle)) {
          return reaches(cycle, radius_in_pixels);
        }
      }
      advance(walk, longest_period, false);
    }
    return false;
  }

 private:
  static constexpr int longest_period = 1 << 30;
  static constexpr int newton_steps = 20;
  static constexpr int newton_bits = 24;

  KILN_FORMULA static Number number(const Extended& value) {
    Number converted{};
    convert(value, converted);
    return converted;
  }
  KILN_FORMULA static Number real(double value) { return number(extended({value, 0})); }

  /// An orbit, with derivatives by its first z and by c.
  struct Walk {
    Number offset{};
    int index = 0;
    int count = 0;
    Number dz = real(1);
    Number dc{};
    Number dz_dz{};
    Number dz_dc{};
  };

  KILN_FORMULA bool leap(Walk& walk, int end_count, bool all_derivatives) const {
    if (walk.index % Leap::shortest != 1 || !method_.may_leap(walk.offset)) return false;
    const int from = walk.index;
    const int end = from + std::min(method_.last - from, end_count - walk.count);
    Extended offset = extended(walk.offset);
    const Leap* taken = method_.leap(offset, walk.index, extended(c_), end);
    if (taken == nullptr) return false;
    const Number a = number(taken->a);
    walk.offset = number(offset);
    walk.count += walk.index - from;
    if (all_derivatives) {
      walk.dz_dc = a * walk.dz_dc;
      walk.dz_dz = a * walk.dz_dz;
      walk.dc = multiply_add(a, walk.dc, number(taken->b));
    }
    walk.dz = a * walk.dz;
    return true;
  }

  KILN_FORMULA void advance(Walk& walk, int end_count, bool all_derivatives) {
    --steps_left_;
    if (leap(walk, end_count, all_derivatives)) return;
    const Number slope = twice(method_.position(walk.offset, walk.index));
    method_.step(walk.offset, walk.index, c_);
    ++walk.count;
    if (all_derivatives) {
      walk.dz_dc = multiply_add(slope, walk.dz_dc, twice(walk.dz * walk.dc));
      walk.dz_dz = multiply_add(slope, walk.dz_dz, twice(walk.dz * walk.dz));
      walk.dc = multiply_add(slope, walk.dc, real(1));
    }
    walk.dz = slope * walk.dz;
  }

  /// Looks near z for an attracting cycle of exactly this period, and walks once round it.
  KILN_FORMULA bool find_cycle(Number z, int period, Walk& cycle) {
    bool converged = false;
    for (int round = 0; round < newton_steps; ++round) {
      cycle = {.offset = z};
      while (cycle.count < period) {
        if (steps_left_ <= 0) return false;
        // The theorem does not hold for a multiple of the period.
        if (converged && cycle.count > 0 &&
            at_most(method_.position(cycle.offset, cycle.index) - z, z, -newton_bits / 2)) {
          return false;
        }
        advance(cycle, period, converged);
      }
      if (converged) return true;
      const Number miss = method_.position(cycle.offset, cycle.index) - z;
      const Number correction = miss / (real(1) - cycle.dz);
      z = z + correction;
      converged = at_most(correction, z, -newton_bits);
      if (!at_most(z, real(2)) || (converged && !at_most(cycle.dz, real(1)))) return false;
    }
    return false;
  }

  KILN_FORMULA bool reaches(const Walk& cycle, double radius_in_pixels) const {
    constexpr double least_margin = 0x1p-16;  // Far above the multiplier's error.
    const double margin = 1 - norm(plain(extended(cycle.dz)));
    const Number slope = multiply_add(cycle.dz_dz, cycle.dc / (real(1) - cycle.dz), cycle.dz_dc);
    return margin > least_margin &&
           at_most(slope * number(method_.c_of({radius_in_pixels, 0})), real(margin / 4));
  }

  const Perturbed& method_;
  Number c_;
  int steps_left_;
};

}  // namespace kiln::mandelbrot
