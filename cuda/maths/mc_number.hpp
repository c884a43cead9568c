#pragma once

// A model's numbers, and the functions of the C library on them.

#include "cuda/maths/mc_elementary.hpp"

#ifndef __CUDACC_RTC__
extern "C" double lgamma_r(double x, int* sign) noexcept;
#endif

namespace kiln::mc {

/// Literals, data and counters.
template <class T>
concept Plain = !__is_class(T) && requires(T value) { static_cast<double>(value); };

template <class T>
concept Whole = Plain<T> && requires(T value) { value % 2; };

#if KILN_LANES > 1
/// A model may branch on its parameters, although a vector holds several chains. All lanes then go
/// the leader's way. Those that wanted the other way drop out, and the model runs again for them.
struct Branching {
  Truths following;
  int leader;

  static Branching& current() {
    static thread_local Branching branching;
    return branching;
  }

  KILN_FORMULA auto follow(auto choices) {
    const auto choice = choices[leader];
    following &= choices == choice;
    return choice;
  }
};

/// The outcome of a comparison.
struct Mask {
  Truths truths;

  KILN_FORMULA explicit Mask(Truths outcomes) : truths(outcomes) {}
  KILN_FORMULA operator bool() const { return Branching::current().follow(truths) != 0; }

  KILN_FORMULA friend Mask operator!(Mask a) { return Mask(!a.truths); }
  KILN_FORMULA friend Mask operator&(Mask a, Mask b) { return Mask(a.truths & b.truths); }
  KILN_FORMULA friend Mask operator|(Mask a, Mask b) { return Mask(a.truths | b.truths); }
  KILN_FORMULA friend Mask operator&(Mask a, Whole auto b) { return b ? a : Mask(Truths{}); }
  KILN_FORMULA friend Mask operator&(Whole auto a, Mask b) { return b & a; }
  KILN_FORMULA friend Mask operator|(Mask a, Whole auto b) { return b ? Mask(!Truths{}) : a; }
  KILN_FORMULA friend Mask operator|(Whole auto a, Mask b) { return b | a; }
};

KILN_FORMULA Scalar common_to_lanes(Reals x) {
  return same_bits<Scalar>(Branching::current().follow(same_bits<Truths>(x)));
}
#else
using Mask = bool;

KILN_FORMULA Scalar common_to_lanes(Reals x) { return x; }
#endif

/// A number in each lane. Unlike float, it keeps the working precision when it meets a literal such
/// as 0.5. In float32 a sum also remembers its rounding error, which `+=` makes up for (Kahan's
/// summation) and log(1 - p) takes into account. Where nothing reads it, the compiler drops it.
struct Value {
  static constexpr bool compensated = sizeof(Scalar) < sizeof(double);

  Reals raw{};
  Reals excess{};

  constexpr Value() = default;
  KILN_FORMULA constexpr Value(Plain auto number) : raw(in_all_lanes(number)) {}
#if KILN_LANES > 1
  KILN_FORMULA explicit Value(Reals values) : raw(values) {}
  KILN_FORMULA Value(Mask mask) : raw(mask.truths ? in_all_lanes(1) : Reals{}) {}
#endif

  template <Whole T>
  KILN_FORMULA explicit operator T() const {
    return static_cast<T>(common_to_lanes(raw));
  }

  KILN_FORMULA friend Value operator+(Value a, Value b) {
    Value sum(a.raw + b.raw);
    if (compensated) sum.excess = finite_lanes(sum.raw) ? (sum.raw - a.raw) - b.raw : Reals{};
    return sum;
  }
  KILN_FORMULA friend Value operator-(Value a, Value b) { return a + -b; }
  KILN_FORMULA friend Value operator*(Value a, Value b) { return Value(a.raw * b.raw); }
  KILN_FORMULA friend Value operator/(Value a, Value b) { return Value(a.raw / b.raw); }
  KILN_FORMULA Value operator-() const { return Value(-raw); }
  KILN_FORMULA Value operator+() const { return *this; }

  KILN_FORMULA Value& operator+=(Value term) {
    return *this = *this + (compensated ? Value(term.raw - excess) : term);
  }
  KILN_FORMULA Value& operator-=(Value term) { return *this += -term; }
  KILN_FORMULA Value& operator*=(Value factor) { return *this = *this * factor; }
  KILN_FORMULA Value& operator/=(Value divisor) { return *this = *this / divisor; }

  KILN_FORMULA friend Mask operator==(Value a, Value b) { return Mask(a.raw == b.raw); }
  KILN_FORMULA friend Mask operator!=(Value a, Value b) { return Mask(a.raw != b.raw); }
  KILN_FORMULA friend Mask operator<(Value a, Value b) { return Mask(a.raw < b.raw); }
  KILN_FORMULA friend Mask operator>(Value a, Value b) { return Mask(a.raw > b.raw); }
  KILN_FORMULA friend Mask operator<=(Value a, Value b) { return Mask(a.raw <= b.raw); }
  KILN_FORMULA friend Mask operator>=(Value a, Value b) { return Mask(a.raw >= b.raw); }
};

template <class... Numbers>
inline constexpr bool all_plain = (Plain<Numbers> && ...);

/// The type in which a function of such numbers is worked out: Value if one of them is, or double.
template <class... Numbers>
using Common = typename Choice<all_plain<Numbers...>, double, Value>::Type;

/// Takes one of two numbers without a branch, so that a vector's chains stay together.
template <class A, class B>
KILN_FORMULA Common<A, B> pick(Whole auto condition, A if_true, B if_false) {
  return condition ? Common<A, B>(if_true) : Common<A, B>(if_false);
}
#if KILN_LANES > 1
KILN_FORMULA Value pick(Mask condition, Value if_true, Value if_false) {
  return Value(condition.truths ? if_true.raw : if_false.raw);
}
#endif

/// Functions of a double or a Value, without derivatives.
namespace native {

#ifdef __CUDACC_RTC__
#define KILN_LIBRARY(name) ::name
KILN_FORMULA double exp(double x) { return elementary::exp<double>(x); }
KILN_FORMULA double log(double x) { return elementary::log<double>(x); }
KILN_FORMULA float exp(float x) { return __expf(x); }
KILN_FORMULA float log(float x) { return ::logf(x); }
KILN_FORMULA Value exp(Value x) { return exp(x.raw); }
KILN_FORMULA Value plain_log(Value x) { return log(x.raw); }
KILN_FORMULA Value rough_log(Value x) {
  return Value::compensated ? Value(elementary::rough_log(x.raw)) : plain_log(x);
}
__attribute__((const)) __noinline__ static double lgamma(double x) { return ::lgamma(x); }
#else
#define KILN_LIBRARY(name) __builtin_##name
KILN_FORMULA double exp(double x) { return __builtin_exp(x); }
KILN_FORMULA double log(double x) { return __builtin_log(x); }
KILN_FORMULA Value exp(Value x) { return Value(elementary::exp<Scalar>(x.raw)); }
KILN_FORMULA Value plain_log(Value x) { return Value(elementary::log<Scalar>(x.raw)); }
KILN_FORMULA Value rough_log(Value x) { return plain_log(x); }
/// Plain lgamma writes a global variable, which threads would fight over.
[[gnu::const, gnu::noinline]] static double lgamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}
#endif

KILN_FORMULA double rough_log(double x) { return log(x); }
KILN_FORMULA Value log(Value x) {
  if (!Value::compensated) return plain_log(x);
  return plain_log(x) - pick((x > 0.5) & (x < 1.5), Value(x.excess), 0);
}

KILN_FORMULA Value lgamma(Value x) {
  return Value(map_lanes<Scalar>([](double one) { return lgamma(one); }, x.raw));
}

KILN_FORMULA double fabs(double x) { return KILN_LIBRARY(fabs)(x); }
KILN_FORMULA Value fabs(Value x) {
#if KILN_LANES > 1
  return Value(same_bits<Reals>(same_bits<Truths>(x.raw) & ~same_bits<Truths>(-Reals{})));
#else
  return Value::compensated ? KILN_LIBRARY(fabsf)(x.raw) : fabs(x.raw);
#endif
}

// The other functions are the library's. They are templates, so that only those in use take time to
// compile.
#define KILN_FROM_LIBRARY(name)                                                                 \
  template <class... T>                                                                         \
  KILN_FORMULA auto name(T... x) {                                                              \
    if constexpr (all_plain<T...>) {                                                            \
      return KILN_LIBRARY(name)(x...);                                                          \
    } else {                                                                                    \
      const auto function = [](auto... one) -> Scalar {                                         \
        return Value::compensated ? KILN_LIBRARY(name##f)(one...) : KILN_LIBRARY(name)(one...); \
      };                                                                                        \
      return Value(map_lanes<Scalar>(function, Value(x).raw...));                               \
    }                                                                                           \
  }

// clang-format off
KILN_FROM_LIBRARY(sqrt) KILN_FROM_LIBRARY(cbrt) KILN_FROM_LIBRARY(floor)
KILN_FROM_LIBRARY(ceil) KILN_FROM_LIBRARY(round) KILN_FROM_LIBRARY(trunc) KILN_FROM_LIBRARY(expm1)
KILN_FROM_LIBRARY(exp2) KILN_FROM_LIBRARY(log2) KILN_FROM_LIBRARY(log10) KILN_FROM_LIBRARY(sin)
KILN_FROM_LIBRARY(cos) KILN_FROM_LIBRARY(tan) KILN_FROM_LIBRARY(asin) KILN_FROM_LIBRARY(acos)
KILN_FROM_LIBRARY(atan) KILN_FROM_LIBRARY(sinh) KILN_FROM_LIBRARY(cosh) KILN_FROM_LIBRARY(tanh)
KILN_FROM_LIBRARY(asinh) KILN_FROM_LIBRARY(acosh) KILN_FROM_LIBRARY(atanh) KILN_FROM_LIBRARY(erf)
KILN_FROM_LIBRARY(erfc) KILN_FROM_LIBRARY(tgamma) KILN_FROM_LIBRARY(atan2) KILN_FROM_LIBRARY(hypot)
KILN_FROM_LIBRARY(fmod) KILN_FROM_LIBRARY(pow)
// clang-format on

#undef KILN_FROM_LIBRARY
#undef KILN_LIBRARY

    /// By way of log, with the rounding of 1 + x made good.
    template <class T>
    KILN_FORMULA T log1p(T x) {
  const T rounded = (1 + x) * 1;
  const T lost = (x - (rounded - 1)) / rounded;
  return native::log(rounded) + pick(native::fabs(lost) < 1, lost, 0);
}

/// What takes x to 8 or more, where the asymptotic series hold: the product x (x + 1) ... (x + 7)
/// and its derivative, if it is needed.
template <class T>
struct Recurrence {
  T shifted;
  T product;
  T slope;

  KILN_FORMULA explicit Recurrence(T x) {
    const auto small = x < 8;
    const T s = x * (x + 7);  // The factors pair up to s, s + 6, s + 10 and s + 12.
    const T outer = s * (s + 12);
    const T inner = (s + 6) * (s + 10);
    shifted = pick(small, x + 8, x);
    product = pick(small, outer * inner, 1);
    slope = pick(small, (2 * x + 7) * ((2 * s + 12) * inner + (2 * s + 16) * outer), 0);
  }
};

/// lgamma for the densities, and infinite unless x is above 0. Unlike the library's it runs on
/// vectors. Its error is about 1e-14 in float64, but near its zeros that is not relative.
template <class T>
KILN_FORMULA T log_gamma(T x) {
  const Recurrence<T> up(x);
  const T inverse = 1 / up.shifted;
  const T s = inverse * inverse;
  const T tail = 1. / 1680 - s * (1. / 1188 - s * (691. / 360360 - s * (1. / 156)));
  const T series = inverse * (1. / 12 - s * (1. / 360 - s * (1. / 1260 - s * tail)));
  const T stirling = (up.shifted - 0.5) * (native::log(up.shifted) - 1) + 0.41893853320467274178;
  return pick(x <= 0, infinity(), stirling + series - native::log(up.product));
}

/// For x above 0.
template <class T>
KILN_FORMULA T digamma(T x) {
  const Recurrence<T> up(x);
  const T inverse = 1 / up.shifted;
  const T s = inverse * inverse;
  const T tail = 1. / 240 - s * (1. / 132 - s * (691. / 32760));
  const T series = s * (1. / 12 - s * (1. / 120 - s * (1. / 252 - s * tail)));
  return native::log(up.shifted) - 0.5 * inverse - series - up.slope / up.product;
}

}  // namespace native
}  // namespace kiln::mc
