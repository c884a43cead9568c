#pragma once

// Chains are worked on in groups, with a lane for each: a vector on the CPU, and a single chain on
// the GPU. The samplers are written once, on these types.
//
// The text that host/mc/model_source.cpp puts before these headers defines KILN_LANES,
// KILN_SHORT_STEPS, Scalar, `team`, `shares_rows`, `dense_metric`, and the fields of the Layout as
// constants.

#include "cuda/maths/mc_launch.hpp"

#define KILN_PRAGMA(text) _Pragma(#text)

#ifdef __CUDACC_RTC__
#define KILN_UNROLL_BY(turns) KILN_PRAGMA(unroll(turns))
#define KILN_KEEP_LOOP
#define KILN_NOT_INLINED __noinline__
#else
#define KILN_UNROLL_BY(turns)
#define KILN_KEEP_LOOP KILN_PRAGMA(GCC unroll 1)
#define KILN_NOT_INLINED [[gnu::noinline]]
#endif

// A long function without effects. For the CPU it is compiled once, and still hoisted out of loops,
// unless the model's steps are so short that the calls would count.
#if defined(__CUDACC_RTC__) || KILN_SHORT_STEPS
#define KILN_COSTLY KILN_FORMULA
#else
#define KILN_COSTLY [[gnu::const, gnu::noinline]] static
#endif

// A loop that is unrolled if `count` is at most `most`, so that its arrays can stay in registers.
#define KILN_UNROLL_UP_TO(most, count) KILN_UNROLL_BY((count) <= (most) ? (most) : 1)
// Long arrays are in memory, and go four elements at a time so that their loads overlap.
#define KILN_EACH_UP_TO(most, i, count)                             \
  KILN_UNROLL_BY((count) <= (most) ? (most) : (count) > 33 ? 4 : 1) \
  for (int i = 0; i < (count); ++i)
#define KILN_EACH(i, count) KILN_EACH_UP_TO(12, i, count)
// Derivatives are worth more registers, and more time to compile, than the rest of a chain's state.
#define KILN_EACH_PARTIAL(i, count) KILN_EACH_UP_TO(33, i, count)
#define KILN_EACH_LANE(lane) for (int lane = 0; lane < lanes; ++lane)

namespace kiln::mc {

inline constexpr int lanes = KILN_LANES;
inline constexpr double half_turn = 3.14159265358979323846;

KILN_FORMULA constexpr Layout layout() {
  return {dimension, parameter_count, tracked_count, value_count, has_gradient};
}

template <bool Condition, class IfTrue, class IfFalse>
struct Choice {
  using Type = IfTrue;
};
template <class IfTrue, class IfFalse>
struct Choice<false, IfTrue, IfFalse> {
  using Type = IfFalse;
};

#if KILN_LANES > 1
template <class T>
struct Vector {
  typedef T Type __attribute__((vector_size(lanes * sizeof(T))));
};
template <class T>
using Lanes = typename Vector<T>::Type;

KILN_FORMULA auto lane_of(auto values, int lane) { return values[lane]; }
KILN_FORMULA void set_lane(auto& values, int lane, auto value) { values[lane] = value; }
template <class T>
KILN_FORMULA Lanes<T> convert(auto values) {
  return __builtin_convertvector(values, Lanes<T>);
}
#else
template <class T>
using Lanes = T;

KILN_FORMULA auto lane_of(auto value, int /*lane*/) { return value; }
KILN_FORMULA void set_lane(auto& target, int /*lane*/, auto value) { target = value; }
template <class T>
KILN_FORMULA T convert(auto value) {
  return static_cast<T>(value);
}
#endif

using Reals = Lanes<Scalar>;
using Truths = decltype(Reals{} < Reals{});

template <class T = Scalar>
KILN_FORMULA constexpr Lanes<T> in_all_lanes(auto value) {
  return static_cast<T>(value) - Lanes<T>{};
}

/// Applies a function of plain numbers to each lane. It goes through arrays, in a loop that stays a
/// loop, because that is what a compiler vectorises.
template <class T, class... Vectors>
KILN_FORMULA Lanes<T> map_lanes(const auto& function, const Vectors&... x) {
  alignas(sizeof(Lanes<T>)) T result[lanes];
  KILN_KEEP_LOOP
  KILN_EACH_LANE(lane) result[lane] = function(reinterpret_cast<const T*>(&x)[lane]...);
  return reinterpret_cast<const Lanes<T>&>(result);
}

template <class To, class From>
KILN_FORMULA To same_bits(From from) {
  union {
    From from;
    To to;
  } both{from};
  return both.to;
}

// NVRTC has no constants for these.
KILN_FORMULA double infinity() { return same_bits<double>(0x7FFULL << 52); }
KILN_FORMULA double not_a_number() { return same_bits<double>(0xFFFULL << 51); }

KILN_FORMULA Truths finite_lanes(Reals x) {
  return (x < Scalar(infinity())) & (x > Scalar(-infinity()));
}

/// Tells the GPU's compiler which memory a pointer is into, which saves an instruction a load.
template <class T>
KILN_FORMULA T* in_main_memory(T* pointer) {
#ifdef __CUDACC_RTC__
  __builtin_assume(__isGlobal(pointer));
#endif
  return pointer;
}

/// A group's part of an array over chains.
template <class T>
struct Rows {
  T* first;

  KILN_FORMULA Rows(void* array, long long rows, int chain)
      : first(static_cast<T*>(array) + chain / tile_chains * rows * tile_chains +
              chain % tile_chains) {}
  KILN_FORMULA T& at(int row, int lane) const { return first[row * tile_chains + lane]; }
  KILN_FORMULA Lanes<T>& operator[](int row) const {
    return reinterpret_cast<Lanes<T>&>(at(row, 0));
  }
};

}  // namespace kiln::mc
