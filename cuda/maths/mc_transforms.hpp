#pragma once

// Maps from the real line to constrained parameters. `constrain` sets the parameters x from the
// free coordinates u, and returns the logarithm of the Jacobian. `pull_back` turns derivatives by x
// into derivatives by u, and adds those of that logarithm. T is double or Value, over raw numbers.

#include "cuda/maths/mc_functions.hpp"

namespace kiln::mc {

KILN_FORMULA double raw_of(double x) { return x; }
KILN_FORMULA Reals raw_of(Value x) { return x.raw; }

template <int Count>
struct Unbounded {
  template <class T>
  KILN_FORMULA T constrain(const auto* u, auto* x) const {
    KILN_EACH(i, Count) x[i] = u[i];
    return -0.0;
  }
  KILN_FORMULA void pull_back(const Reals*, const Reals*, const Reals* by_x, Reals* by_u) const {
    KILN_EACH(i, Count) by_u[i] = by_x[i];
  }
};

template <int Count>
struct OneSided {
  double bound;
  int side;  ///< 1 above the bound, and -1 below it.

  template <class T>
  KILN_FORMULA T constrain(const auto* u, auto* x) const {
    T log_jacobian = -0.0;
    KILN_EACH(i, Count) {
      x[i] = raw_of(bound + side * exp(T(u[i])));
      log_jacobian += T(u[i]);
    }
    return log_jacobian;
  }
  KILN_FORMULA void pull_back(const Reals*, const Reals* x, const Reals* by_x, Reals* by_u) const {
    KILN_EACH(i, Count) by_u[i] = by_x[i] * (x[i] - Scalar(bound)) + 1;
  }
};

template <int Count>
struct Between {
  double lower;
  double upper;

  /// Measured from the nearer bound, so that a value close to a bound of 0 keeps its digits.
  template <class T>
  KILN_FORMULA T constrain(const auto* u, auto* x) const {
    T log_jacobian = Count * log(upper - lower);
    KILN_EACH(i, Count) {
      const T free(u[i]);
      const T odds = exp(-fabs(free));
      const T margin = (upper - lower) * (odds / (1 + odds));
      x[i] = raw_of(pick(free < 0, lower + margin, upper - margin));
      log_jacobian -= fabs(free) + 2 * native::rough_log(1 + odds);
    }
    return log_jacobian;
  }
  KILN_FORMULA void pull_back(const Reals*, const Reals* x, const Reals* by_x, Reals* by_u) const {
    KILN_EACH(i, Count) {
      const Reals above = x[i] - Scalar(lower);
      const Reals below = Scalar(upper) - x[i];
      by_u[i] = (by_x[i] * above * below + below - above) * Scalar(1 / (upper - lower));
    }
  }
};

/// The first element goes through its own transform. The gaps after it are exponentials.
template <int Count, class First>
struct Ordered {
  First first;

  template <class T>
  KILN_FORMULA T constrain(const auto* u, auto* x) const {
    T log_jacobian = first.template constrain<T>(u, x);
    KILN_EACH(i, Count - 1) {
      x[i + 1] = x[i] + raw_of(exp(T(u[i + 1])));
      log_jacobian += T(u[i + 1]);
    }
    return log_jacobian;
  }
  KILN_FORMULA void pull_back(const Reals* u, const Reals* x, const Reals* by_x,
                              Reals* by_u) const {
    Reals by_rest = by_x[Count - 1];
    KILN_EACH(back, Count - 1) {
      const int i = Count - 1 - back;
      by_u[i] = by_rest * (x[i] - x[i - 1]) + 1;
      by_rest += by_x[i - 1];
    }
    first.pull_back(u, x, &by_rest, by_u);
  }
};

/// The softmax of the coordinates and a 0. Its Jacobian is the product of all elements.
template <int Count>
struct Simplex {
  template <class T>
  KILN_FORMULA T constrain(const auto* u, auto* x) const {
    T largest = 0;
    KILN_EACH(i, Count - 1) largest = fmax(largest, T(u[i]));
    T total = 0;
    T log_product = 0;
    KILN_EACH(i, Count) {
      const T exponent = (i < Count - 1 ? T(u[i]) : T(0)) - largest;
      x[i] = raw_of(exp(exponent));
      total += T(x[i]);
      log_product += exponent;
    }
    KILN_EACH(i, Count) x[i] *= raw_of(1 / total);
    return log_product - Count * log(total);
  }
  KILN_FORMULA void pull_back(const Reals*, const Reals* x, const Reals* by_x, Reals* by_u) const {
    Reals average{};
    KILN_EACH(i, Count) average += x[i] * by_x[i];
    KILN_EACH(i, Count - 1) by_u[i] = x[i] * (by_x[i] - average - Scalar(Count)) + 1;
  }
};

}  // namespace kiln::mc
