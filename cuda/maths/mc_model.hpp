#pragma once

// What a model's generated source is built on (see host/mc/model_source.cpp), and the one way in
// which samplers evaluate it.

#include "cuda/maths/mc_densities.hpp"
#include "cuda/maths/mc_transforms.hpp"
#include "cuda/maths/mc_variates.hpp"

namespace kiln::mc {

/// The base of a model's code. A checked one is for trial evaluations, which are in float64.
///
/// A team of threads may share a chain. Each member then takes every team-th row of the sums over
/// rows, weighted by the size of the team, so that the density is the mean of the members' results.
template <bool Exact, bool Checked>
struct Scope {
  static constexpr int kiln_team = Exact ? 1 : team;

  const Input* kiln_inputs;
  Fault* kiln_fault;
  int kiln_member;

  KILN_FORMULA Share kiln_share() const { return {kiln_member, kiln_team}; }

  template <int Rank>
  KILN_FORMULA auto kiln_data(int input) const {
    using Datum = typename Choice<Exact, double, Scalar>::Type;
    Array<const Datum*, Rank, Checked> array{nullptr, {}, {}, kiln_fault, input};
    // For teams the rows are stored side by side, so that members read neighbouring addresses.
    int stride = 1;
    KILN_UNROLL
    for (int i = 0; i < Rank; ++i) {
      const int axis = team > 1 ? i : Rank - 1 - i;
      array.strides[axis] = stride;
      stride *= array.shape[axis] = kiln_inputs[input].shape[axis];
    }
    if constexpr (sizeof(Datum) == sizeof(float)) {
      array.source = in_main_memory(kiln_inputs[input].rounded);
    } else {
      array.source = in_main_memory(kiln_inputs[input].exact);
    }
    return array;
  }

  template <class Source>
  KILN_FORMULA auto kiln_view(Source source, int name, int length) const {
    return Array<Source, 1, Checked>{source, {length}, {1}, kiln_fault, name};
  }
  template <class Source>
  KILN_FORMULA auto kiln_view(Source source, int name, int rows, int columns) const {
    return Array<Source, 2, Checked>{source, {rows, columns}, {columns, 1}, kiln_fault, name};
  }

  /// A model's own C arrays are indexed through a view, so that data can index them too.
  template <class T, int Length>
  KILN_FORMULA decltype(auto) kiln_local(T (&array)[Length]) const {
    if constexpr (!Sequence<T>) {
      return kiln_view(&array[0], -1, Length);
    } else if constexpr (!requires { array[0][0][0]; }) {
      return kiln_view(&array[0][0], -1, Length, size(array[0]));
    } else {
      return (array);
    }
  }
  template <class T>
  KILN_FORMULA T& kiln_local(T& other) const {
    return other;
  }
};

/// Data values are floating-point, so that they never divide as integers. A loop's `i < N` is
/// rewritten to compare with this, which lets the compiler count the loop's turns.
template <class T>
KILN_FORMULA auto loop_end(const T& bound) {
  if constexpr (Plain<T> && !Whole<T>) {
    // Limited as an integer: a branch here would keep log(sigma) from being lifted out of the loop.
    constexpr DoubleWord sign = 1ULL << 63;
    const auto bits = same_bits<DoubleWord>(static_cast<double>(bound));
    const auto most = same_bits<DoubleWord>(0x1p31 - 1024);
    const DoubleWord size = bits & ~sign;
    return static_cast<int>(ceil(same_bits<double>((bits & sign) | (size < most ? size : most))));
  } else {
    return bound;
  }
}

/// Sets the parameters x at the unconstrained point u, and returns the logarithm of the Jacobian.
template <class Model, class T, class Raw>
KILN_FORMULA T constrain(const typename Model::Bounds& bounds, const Raw* u, Raw* x) {
  T log_jacobian = -0.0;
  bounds.each_transform([&](const auto& transform, int free, int first) {
    log_jacobian = log_jacobian + transform.template constrain<T>(u + free, x + first);
  });
  return log_jacobian;
}

/// A model's log density on the unconstrained space, for a group of chains. `Team` gives this
/// thread's `member` number, the `mean` of an array over the members, and a value `from` one.
template <class Model, class Team>
class Density {
 public:
  KILN_FORMULA Density(const Launch& launch, Team members)
      : bounds(launch.inputs),
        members(members),
        code_{{launch.inputs, launch.fault, members.member}} {}

  /// With gradients, it also sets `gradient`.
  KILN_FORMULA Reals operator()(const Reals* position, Reals* gradient = nullptr) {
    Reals x[parameter_count];
    const Value log_jacobian = constrain<Model, Value>(bounds, position, x);
    Reals results[result_count];
    evaluate(x, results);
    if constexpr (shares_rows) members.mean(results);
    if constexpr (has_gradient) {
      bounds.each_transform([&](const auto& transform, int free, int first) {
        transform.pull_back(position + free, x + first, results + 1 + first, gradient + free);
      });
    }
    return results[0] + log_jacobian.raw;
  }

  const typename Model::Bounds bounds;
  const Team members;

 private:
  using Real = typename Model::Real;
  static constexpr int result_count = 1 + (has_gradient ? parameter_count : 0);

  /// Sets the log density, and then its derivatives by the parameters.
  KILN_FORMULA void evaluate(const Reals* x, Reals* results) {
    const auto run = [&] { return code_.kiln_log_density(Parameters<Real, Reals>{x}); };
    const auto keep = [&](const Real& result, Truths kept) {
      results[0] = kept ? Value(value_of(result)).raw : results[0];
      keep_tangents(result, kept, results + 1);
    };
    KILN_EACH_PARTIAL(i, result_count) results[i] = Reals{};
#if KILN_LANES > 1
    Branching& branching = Branching::current();
    Truths waiting = !Truths{};
    for (int leader = 0; leader < lanes;) {
      branching = {waiting, leader};
      const Real result = run();
      keep(result, branching.following);
      waiting &= ~branching.following;
      const Truths none{};
      if (__builtin_memcmp(&waiting, &none, sizeof(none)) == 0) return;
      while (waiting[leader] == 0) ++leader;
    }
#else
    keep(run(), true);
#endif
  }

  KILN_FORMULA static void keep_tangents(const Real& result, Truths kept, Reals* tangents) {
    if constexpr (is_dual<Real>) {
      KILN_EACH_PARTIAL(i, parameter_count) tangents[i] = kept ? result.tangents[i] : tangents[i];
    }
  }

  typename Model::template Code<Real, false, false> code_;
};

/// The team of a chain that has one thread.
struct Alone {
  static constexpr int member = 0;
  KILN_FORMULA void mean(auto& /*values*/) const {}
  template <int Among>
  KILN_FORMULA Reals from(int /*other*/, Reals value) const {
    return value;
  }
};

}  // namespace kiln::mc
