#pragma once

// The functions that a model can call, under the names of C and Stan, each with its derivatives.
// A model sees the namespace `library`, and nothing else of Kiln.

#include "cuda/maths/mc_gradient.hpp"

#define KILN_FIFTH(a, b, c, d, fifth, ...) fifth
#define KILN_COUNT(...) KILN_FIFTH(__VA_ARGS__, 4, 3, 2, 1, 0)

// Defines `name` for any numbers. The body takes each as a double or a Value, and returns slopes().
// The arguments are counted, so that a wrong number of them is an error on the model's own line.
#define KILN_FUNCTION(name, ...)                                          \
  KILN_FORMULA auto name##_rule(__VA_ARGS__);                             \
  template <Number... Arguments>                                          \
    requires(sizeof...(Arguments) == KILN_COUNT(__VA_ARGS__))             \
  KILN_FORMULA auto name(const Arguments&... arguments) {                 \
    return chain_rule(name##_rule(value_of(arguments)...), arguments...); \
  }                                                                       \
  KILN_FORMULA auto name##_rule(__VA_ARGS__)

// The library's function of x, whose value is y.
#define KILN_UNARY(name, ...)       \
  KILN_FUNCTION(name, auto x) {     \
    const auto y = native::name(x); \
    return slopes(y, __VA_ARGS__);  \
  }

namespace kiln::mc {

inline constexpr double log_pi = 1.14472988584940017414;
inline constexpr double log_two = 0.69314718055994530942;

/// An infinite slope, as that of sqrt at 0, would turn the derivatives of a constant into NaN.
KILN_FORMULA auto or_level(auto slope) { return pick(native::fabs(slope) < infinity(), slope, 0); }

/// x times something, and 0 where x is 0, even if the other is infinite.
KILN_FORMULA auto times(auto x, auto other) { return pick(x == 0, 0, x * other); }

KILN_FORMULA auto either(auto condition, auto a, auto b) {
  return slopes(pick(condition, a, b), pick(condition, 1, 0), pick(condition, 0, 1));
}

inline namespace library {

// clang-format off
KILN_UNARY(exp, y)
KILN_UNARY(exp2, y * log_two)
KILN_UNARY(expm1, y + 1)
KILN_UNARY(log, or_level(1 / x))
KILN_UNARY(log2, or_level(1 / (x * log_two)))
KILN_UNARY(log10, or_level(0.43429448190325182765 / x))
KILN_UNARY(log1p, or_level(1 / (1 + x)))
KILN_UNARY(sqrt, or_level(0.5 / y))
KILN_UNARY(cbrt, or_level(1 / (3 * y * y)))
KILN_UNARY(fabs, pick(x < 0, -1, 1))
KILN_UNARY(floor, 0)
KILN_UNARY(ceil, 0)
KILN_UNARY(round, 0)
KILN_UNARY(trunc, 0)
KILN_UNARY(sin, native::cos(x))
KILN_UNARY(cos, -native::sin(x))
KILN_UNARY(tan, 1 + y * y)
KILN_UNARY(asin, or_level(1 / native::sqrt(1 - x * x)))
KILN_UNARY(acos, or_level(-1 / native::sqrt(1 - x * x)))
KILN_UNARY(atan, 1 / (1 + x * x))
KILN_UNARY(sinh, native::cosh(x))
KILN_UNARY(cosh, native::sinh(x))
KILN_UNARY(tanh, 1 - y * y)
KILN_UNARY(asinh, 1 / native::sqrt(x * x + 1))
KILN_UNARY(acosh, or_level(1 / native::sqrt(x * x - 1)))
KILN_UNARY(atanh, 1 / (1 - x * x))
KILN_UNARY(erf, 1.12837916709551257390 * native::exp(-x * x))
KILN_UNARY(erfc, -1.12837916709551257390 * native::exp(-x * x))
KILN_UNARY(lgamma, native::digamma(x))
KILN_UNARY(tgamma, y * native::digamma(x))
// clang-format on

KILN_FUNCTION(square, auto x) { return slopes(x * x, 2 * x); }
KILN_FUNCTION(inv, auto x) { return slopes(1 / x, -square(1 / x)); }
KILN_FUNCTION(fmin, auto a, auto b) { return either((a <= b) | (b != b), a, b); }
KILN_FUNCTION(fmax, auto a, auto b) { return either((a >= b) | (b != b), a, b); }
KILN_FUNCTION(fmod, auto a, auto b) { return slopes(native::fmod(a, b), 1, -trunc(a / b)); }

KILN_FUNCTION(atan2, auto y, auto x) {
  return slopes(native::atan2(y, x), x / (x * x + y * y), -y / (x * x + y * y));
}

KILN_FUNCTION(hypot, auto x, auto y) {
  const auto length = native::hypot(x, y);
  return slopes(length, or_level(x / length), or_level(y / length));
}

/// A literal power from 2 to 4 compiles to products.
KILN_FUNCTION(pow, auto x, auto y) {
  const auto with = [&](auto power, auto slope) {
    return slopes(power, slope, times(power, log(x)));
  };
  using T = Common<decltype(x), decltype(y)>;
  if constexpr (Plain<decltype(y)>) {
    if (y == 2) return with(T(x * x), T(2 * x));
    if (y == 3) return with(T(x * x * x), T(3 * x * x));
    if (y == 4) return with(T(square(x * x)), T(4 * x * x * x));
  }
  const T power = native::pow(x, y);
  return with(power, T(or_level(y * power / x)));
}

// These three keep whole numbers whole.
KILN_FORMULA auto abs(const Number auto& x) { return fabs(x); }
KILN_FORMULA auto min(const Number auto& a, const Number auto& b) { return fmin(a, b); }
KILN_FORMULA auto max(const Number auto& a, const Number auto& b) { return fmax(a, b); }
KILN_FORMULA int abs(int x) { return x < 0 ? -x : x; }
KILN_FORMULA int min(int a, int b) { return b < a ? b : a; }
KILN_FORMULA int max(int a, int b) { return b > a ? b : a; }

/// Works out both numbers and then picks one, which is faster than `?:` on the CPU.
KILN_FORMULA auto if_else(auto condition, const Number auto& a, const Number auto& b) {
  return chain_rule(either(condition, value_of(a), value_of(b)), a, b);
}

KILN_FORMULA constexpr double pi() { return half_turn; }
KILN_FORMULA double negative_infinity() { return -infinity(); }
KILN_FORMULA auto isnan(const Number auto& x) { return x != x; }
KILN_FORMULA auto isinf(const Number auto& x) { return fabs(value_of(x)) == infinity(); }
KILN_FORMULA auto isfinite(const Number auto& x) { return fabs(value_of(x)) < infinity(); }

KILN_FUNCTION(log1m, auto x) { return slopes(log1p(-x), or_level(1 / (x - 1))); }
KILN_FUNCTION(logit, auto p) { return slopes(log(p / (1 - p)), 1 / (p * (1 - p))); }

KILN_FUNCTION(inv_logit, auto x) {
  const auto p = 1 / (1 + exp(-x));
  return slopes(p, p * (1 - p));
}

KILN_FUNCTION(log1p_exp, auto x) {
  const auto odds = exp(-fabs(x));
  return slopes(pick(x > 0, x, 0) + log1p(odds), pick(x > 0, 1, odds) / (1 + odds));
}

KILN_FUNCTION(log1m_exp, auto x) {
  return slopes(pick(x > -log_two, log(-expm1(x)), log1m(exp(x))), -1 / expm1(-x));
}

KILN_FUNCTION(log_inv_logit, auto x) {
  const auto opposite = log1p_exp_rule(-x);
  return slopes(-opposite.value, opposite.by[0]);
}

KILN_FUNCTION(log1m_inv_logit, auto x) {
  const auto opposite = log1p_exp_rule(x);
  return slopes(-opposite.value, -opposite.by[0]);
}

KILN_FUNCTION(Phi, auto x) {
  return slopes(0.5 * erfc(-0.70710678118654752440 * x),
                0.39894228040143267794 * exp(-0.5 * x * x));
}

KILN_FUNCTION(log_sum_exp, auto a, auto b) {
  // Two infinities of one sign are equal, but their difference is not 0.
  const auto odds = exp(-pick(a == b, 0, fabs(a - b)));
  const auto larger = 1 / (1 + odds);
  return slopes(pick(a > b, a, b) + native::rough_log(1 + odds), pick(a > b, larger, odds * larger),
                pick(a > b, odds * larger, larger));
}

KILN_FUNCTION(log_diff_exp, auto a, auto b) {
  const auto rest = log1m_exp_rule(b - a);
  return slopes(a + rest.value, 1 - rest.by[0], rest.by[0]);
}

KILN_FUNCTION(log_mix, auto weight, auto a, auto b) {
  const auto sum = log_sum_exp_rule(log(weight) + a, log1m(weight) + b);
  return slopes(sum.value,
                sum.by[0] * or_level(1 / weight) - sum.by[1] * or_level(1 / (1 - weight)),
                sum.by[0], sum.by[1]);
}

KILN_FUNCTION(lmultiply, auto x, auto y) {
  return slopes(times(x, log(y)), log(y), times(x, 1 / y));
}

KILN_FUNCTION(lbeta, auto a, auto b) {
  const auto both = native::digamma(a + b);
  return slopes(native::log_gamma(a) + native::log_gamma(b) - native::log_gamma(a + b),
                native::digamma(a) - both, native::digamma(b) - both);
}

KILN_FUNCTION(lchoose, auto n, auto k) {
  const auto rest = native::digamma(n - k + 1);
  return slopes(native::log_gamma(n + 1) - native::log_gamma(k + 1) - native::log_gamma(n - k + 1),
                native::digamma(n + 1) - rest, rest - native::digamma(k + 1));
}

using size_t = int;

template <class T>
struct numeric_limits {
  KILN_FORMULA static double infinity() { return mc::infinity(); }
  KILN_FORMULA static double quiet_NaN() { return not_a_number(); }
};

}  // namespace library
}  // namespace kiln::mc

#undef KILN_UNARY
