#pragma once

// How a model sees its data, parameters and derived quantities, and the functions of arrays.

#include "cuda/maths/mc_functions.hpp"

namespace kiln::mc {

/// Any number can index. It notes the line of the model that it is used on.
struct Index {
  int place;
  double written;
  int line;

  template <Number T>
  KILN_FORMULA Index(const T& value, int at = __builtin_LINE())
      : place(static_cast<int>(value)), written(place), line(at) {
    if constexpr (Plain<T>) written = value;
  }
};

KILN_FORMULA void report(Fault& first, const Fault& fault) {
#ifdef __CUDACC_RTC__
  if (atomicExch(&first.found, 1) == 0) first = fault;
#else
  if (__atomic_exchange_n(&first.found, 1, __ATOMIC_RELAXED) == 0) first = fault;
#endif
}

/// The parameters, as numbers of a model whose `real` is Real.
template <class Real, class Raw>
struct Parameters {
  const Raw* values;
  int first = 0;

  KILN_FORMULA Parameters operator+(int offset) const { return {values, first + offset}; }
  KILN_FORMULA auto operator[](int offset) const {
    if constexpr (is_dual<Real>) {
      return Parameter{{Value(values[first + offset])}, first + offset};
    } else {
      return Real(values[first + offset]);
    }
  }
};

/// A view through a pointer or Parameters. If it is checked, a bad index is reported and taken
/// as 0.
template <class Source, int Rank, bool Checked>
struct Array {
  Source source;
  int shape[Rank];
  int strides[Rank];
  Fault* fault;
  int name;

  KILN_FORMULA int size() const { return shape[0]; }
  KILN_FORMULA int rows() const { return shape[0]; }
  KILN_FORMULA int cols() const
    requires(Rank > 1)
  {
    return shape[1];
  }

  KILN_FORMULA decltype(auto) operator[](Index index) const {
    if constexpr (Rank == 1) {
      return source[offset(index)];
    } else {
      Array<Source, Rank - 1, Checked> part{source + offset(index), {}, {}, fault, name};
      KILN_UNROLL
      for (int axis = 1; axis < Rank; ++axis) {
        part.shape[axis - 1] = shape[axis];
        part.strides[axis - 1] = strides[axis];
      }
      return part;
    }
  }

  KILN_FORMULA int offset(Index index) const {
    const bool inside = index.place >= 0 && index.place < size() && index.place == index.written;
    if (!Checked || inside) return index.place * strides[0];
    report(*fault, {1, name, index.line, size(), index.written});
    return 0;
  }

  struct Iterator {
    const Array& array;
    int place;

    KILN_FORMULA decltype(auto) operator*() const { return array[place]; }
    KILN_FORMULA void operator++() { ++place; }
    KILN_FORMULA bool operator!=(const Iterator& end) const { return place != end.place; }
  };
  KILN_FORMULA Iterator begin() const { return {*this, 0}; }
  KILN_FORMULA Iterator end() const { return {*this, size()}; }
};

/// Arrays of any kind, with a model's own C arrays.
template <class T>
concept Sequence = requires(const T& values) { values[0]; };

template <class T>
concept OfParameters = requires(const T& values) { values.source.first; };

/// A number stands for an array of copies of itself.
template <class T>
KILN_FORMULA decltype(auto) element(const T& values, int index) {
  if constexpr (Sequence<T>) {
    return values[index];
  } else {
    return values;
  }
}

template <class T>
KILN_FORMULA int length_of(const T& values) {
  if constexpr (requires { values.size(); }) {
    return values.size();
  } else if constexpr (Sequence<T>) {
    return sizeof(values) / sizeof(values[0]);
  } else {
    return 0;
  }
}

/// A trial evaluation goes by the longest array, and so finds one that is shorter. Sampling goes
/// by the parameters, whose length the compiler knows.
template <class... Arguments>
KILN_FORMULA int common_length(const Arguments&... arguments) {
  int length = 0;
  ((length = max(length, length_of(arguments))), ...);
  const auto prefer = [&]<class T>(const T& values) {
    if constexpr (OfParameters<T>) length = Plain<decltype(values[0])> ? length : values.size();
  };
  (prefer(arguments), ...);
  return length;
}

/// One thread's share of a sum over rows: see Scope.
struct Share {
  int member;
  int members;
};

template <class Term, class... Arguments>
KILN_FORMULA auto sum_over(Share share, const Term& term, const Arguments&... arguments) {
  if constexpr ((Sequence<Arguments> || ...)) {
    using T = decltype(term(element(arguments, 0)...));
    typename Choice<Active<T>, Dual, Common<T>>::Type total = 0;
    const int length = common_length(arguments...);
    if constexpr ((OfParameters<Arguments> || ...)) {
      KILN_UNROLL_UP_TO(Plain<T> ? 2 : 32, parameter_count)
      for (int i = 0; i < length; ++i) total += term(element(arguments, i)...);
    } else {
      for (int i = share.member; i < length; i += share.members) {
        total += term(element(arguments, i)...);
      }
      if (share.members > 1) total *= share.members;
    }
    return total;
  } else {
    return term(arguments...);
  }
}

/// A row of data times a vector of parameters. Its derivatives are the row itself.
template <class Row>
struct LinearForm : Differentiable {
  static constexpr bool dense = false;
  Row row;
  int first;
  int length;

  KILN_FORMULA void scatter(Reals weight, Reals* gradient) const {
    KILN_UNROLL_BY(parameter_count <= 32 ? 32 : 4)
    for (int i = 0; i < length; ++i) gradient[first + i] += weight * Value(row[i]).raw;
  }
};

template <class T>
concept OfData =
    requires(const T& values) { static_cast<double>(values.source[0]); } && !OfParameters<T>;

inline namespace library {

KILN_FORMULA int size(const Sequence auto& values) { return length_of(values); }

KILN_FORMULA auto sum(const Sequence auto& values) {
  return sum_over({0, 1}, [](const auto& value) { return 1.0 * value; }, values);
}

KILN_FORMULA auto mean(const Sequence auto& values) { return settle(sum(values) / size(values)); }

template <Sequence A, Sequence B>
KILN_FORMULA auto dot(const A& a, const B& b) {
  if constexpr (OfParameters<A> && OfData<B>) {
    return dot(b, a);
  } else if constexpr (OfData<A> && OfParameters<B> && !Plain<decltype(b[0])>) {
    // Two chains of additions hide each other's latency.
    Reals sums[2] = {-Reals{}, -Reals{}};
    KILN_UNROLL_BY(parameter_count <= 32 ? 32 : 4)
    for (int i = 0; i < b.size(); i += 2) {
      sums[0] += Value(a[i]).raw * value_of(b[i]).raw;
      if (i + 1 < b.size()) sums[1] += Value(a[i + 1]).raw * value_of(b[i + 1]).raw;
    }
    if constexpr (Active<decltype(b[0])>) {
      return LinearForm<A>{{Value(sums[0] + sums[1])}, a, b.source.first, b.size()};
    } else {
      return Value(sums[0] + sums[1]);
    }
  } else {
    return sum_over({0, 1}, [](const auto& x, const auto& y) { return 1.0 * x * y; }, a, b);
  }
}

KILN_FORMULA auto dot_product(const Sequence auto& a, const Sequence auto& b) { return dot(a, b); }
KILN_FORMULA auto dot_self(const Sequence auto& values) { return dot(values, values); }

KILN_FORMULA auto log_sum_exp(const Sequence auto& values) {
  auto largest = value_of(values[0]);
  for (int i = 1; i < size(values); ++i) largest = fmax(largest, value_of(values[i]));
  const auto shift = pick(isfinite(largest), largest, 0);
  const auto scaled = [&](const auto& value) { return exp(value - shift); };
  return settle(shift + log(sum_over({0, 1}, scaled, values)));
}

}  // namespace library
}  // namespace kiln::mc
