#pragma once

// Automatic differentiation without a tape: backwards within a statement, and forwards from one
// statement to the next (expression-level reverse mode; Phipps and Pawlowski, 2012).
//
// A `real` is a Dual, which carries its derivatives by all parameters. An expression is a tree of
// partial derivatives whose type is its shape, so the compiler flattens it. Storing one hands the
// chain rule's weights down to its leaves. A parameter there costs one addition, and a Dual one
// for each parameter. So `lp += f(parameters, data)` costs what reverse mode would.

#include "cuda/maths/mc_number.hpp"

namespace kiln::mc {

/// The base of all that has derivatives. Each kind has `scatter(weight, gradient)` for the
/// parameters among its leaves and, if it is `dense`, `tangent(weight, i)` for the Duals.
struct Differentiable {
  Value value;

  template <Whole T>
  KILN_FORMULA explicit operator T() const {
    return static_cast<T>(value);
  }
};

template <class T>
concept Active = __is_base_of(Differentiable, T);

template <class T>
concept Passive = !Active<T> && requires(void (*take)(Value), T x) { take(x); };

template <class T>
concept Number = Active<T> || Passive<T>;

template <Number T>
KILN_FORMULA Common<T> value_of(const T& x) {
  if constexpr (Active<T>) {
    return x.value;
  } else {
    return x;
  }
}

struct Parameter : Differentiable {
  static constexpr bool dense = false;
  int slot;

  KILN_FORMULA void scatter(Reals weight, Reals* gradient) const { gradient[slot] += weight; }
};

struct Dual : Differentiable {
  static constexpr bool dense = true;
  Reals tangents[parameter_count];

  KILN_FORMULA Dual() : Dual(0) {}

  template <Number T>
  KILN_FORMULA Dual(const T& x) : Differentiable{value_of(x)} {
    // Adding to minus zero changes nothing, so the compiler may leave that out.
    KILN_EACH_PARTIAL(i, parameter_count) tangents[i] = -Reals{};
    add_derivatives(x, 1);
  }

  KILN_FORMULA Dual& operator+=(const Number auto& term) {
    add_derivatives(term, 1);
    value += value_of(term);
    return *this;
  }
  KILN_FORMULA Dual& operator-=(const Number auto& term) {
    add_derivatives(term, -1);
    value -= value_of(term);
    return *this;
  }
  KILN_FORMULA Dual& operator*=(const Number auto& factor) { return *this = *this * factor; }
  KILN_FORMULA Dual& operator/=(const Number auto& divisor) { return *this = *this / divisor; }

  KILN_FORMULA Reals tangent(Reals weight, int i) const { return weight * tangents[i]; }
  KILN_FORMULA void scatter(Reals /*weight*/, Reals* /*gradient*/) const {}

 private:
  /// Duals come first, an element at a time, because this may be one of them.
  template <class T>
  KILN_FORMULA void add_derivatives(const T& x, int sign) {
    if constexpr (Active<T>) {
      if constexpr (T::dense) {
        KILN_EACH_PARTIAL(i, parameter_count) tangents[i] += x.tangent(in_all_lanes(sign), i);
      }
      x.scatter(in_all_lanes(sign), tangents);
    }
  }
};

template <class T>
inline constexpr bool is_dual = false;
template <>
inline constexpr bool is_dual<Dual> = true;

/// An operation's operands that have derivatives, each with the partial derivative by it.
template <class First, class Rest>
struct Operands {
  static constexpr bool dense = First::dense || Rest::dense;
  Reals slope;
  typename Choice<is_dual<First>, const Dual&, First>::Type first;
  Rest rest;

  KILN_FORMULA void scatter(Reals weight, Reals* gradient) const {
    first.scatter(weight * slope, gradient);
    rest.scatter(weight, gradient);
  }
  KILN_FORMULA Reals tangent(Reals weight, int i) const {
    Reals sum = -Reals{};
    if constexpr (First::dense) sum += first.tangent(weight * slope, i);
    if constexpr (Rest::dense) sum += rest.tangent(weight, i);
    return sum;
  }
};

struct NoOperands {
  static constexpr bool dense = false;
  KILN_FORMULA void scatter(Reals /*weight*/, Reals* /*gradient*/) const {}
};

/// It refers to the Duals in it, so it must not outlive its statement: see settle().
template <class List>
struct Expression : Differentiable {
  static constexpr bool dense = List::dense;
  List operands;

  KILN_FORMULA void scatter(Reals weight, Reals* gradient) const {
    operands.scatter(weight, gradient);
  }
  KILN_FORMULA Reals tangent(Reals weight, int i) const { return operands.tangent(weight, i); }
};

/// A function's value and partial derivatives. The compiler drops those that nothing reads.
template <class T, int Count>
struct Slopes {
  T value;
  T by[Count];
};

template <class V, class... Partials>
KILN_FORMULA auto slopes(V value, Partials... partials) {
  using T = Common<V, Partials...>;
  return Slopes<T, sizeof...(Partials)>{T(value), {T(partials)...}};
}

KILN_FORMULA NoOperands list_operands(const auto* /*by*/) { return {}; }

template <class T, class First, class... Rest>
KILN_FORMULA auto list_operands(const T* by, const First& first, const Rest&... rest) {
  auto others = list_operands(by + 1, rest...);
  if constexpr (Active<First>) {
    return Operands<First, decltype(others)>{Value(*by).raw, first, others};
  } else {
    return others;
  }
}

template <class T, int Count, class... Arguments>
KILN_FORMULA auto chain_rule(const Slopes<T, Count>& function, const Arguments&... arguments) {
  if constexpr ((Active<Arguments> || ...)) {
    auto operands = list_operands(function.by, arguments...);
    return Expression<decltype(operands)>{{function.value}, operands};
  } else {
    return function.value;
  }
}

/// Turns an expression into a Dual, and passes anything else on. The model's text gets it wherever
/// C++ would otherwise keep an expression's own type: after `auto x =`, `return`, `?` and `:`.
template <class T>
KILN_FORMULA decltype(auto) settle(T&& x) {
  if constexpr (requires { x.scatter(Reals{}, nullptr); } && !requires { x.tangents; }) {
    return Dual(x);
  } else {
    return static_cast<T>(x);  // A variable stays a reference.
  }
}

#define KILN_OPERATOR(sign, ...)                            \
  template <Number A, Number B>                             \
    requires(Active<A> || Active<B>)                        \
  KILN_FORMULA auto operator sign(const A& x, const B& y) { \
    const auto a = value_of(x);                             \
    const auto b = value_of(y);                             \
    return __VA_ARGS__;                                     \
  }

KILN_OPERATOR(+, chain_rule(slopes(a + b, 1, 1), x, y))
KILN_OPERATOR(-, chain_rule(slopes(a - b, 1, -1), x, y))
KILN_OPERATOR(*, chain_rule(slopes(a* b, b, a), x, y))
KILN_OPERATOR(/, chain_rule(slopes(a / b, 1 / b, -(a / b) * (1 / b)), x, y))
KILN_OPERATOR(==, a == b)
KILN_OPERATOR(!=, a != b)
KILN_OPERATOR(<, a < b)
KILN_OPERATOR(>, a > b)
KILN_OPERATOR(<=, a <= b)
KILN_OPERATOR(>=, a >= b)

#undef KILN_OPERATOR

KILN_FORMULA auto operator-(const Active auto& x) { return chain_rule(slopes(-x.value, -1), x); }
KILN_FORMULA auto operator+(const Active auto& x) { return chain_rule(slopes(x.value, 1), x); }

}  // namespace kiln::mc
