#pragma once

// A chain's start, which is also the trial evaluation of the model: in float64, on one thread, and
// with every index checked.

#include "cuda/maths/mc_model.hpp"

namespace kiln::mc {

inline constexpr int start_attempts = 1000;

/// Where the position is NaN, draws it from (-2, 2) until the density is finite. The host reads
/// that density among the totals.
template <class Model>
KILN_FORMULA void start_chain(const Launch& launch, int chain) {
  const Rows<Scalar> state(launch.state, layout().state_rows(), chain);
  const Word start = (launch.first_chain + min(chain, launch.chains - 1)) / launch.chains_per_start;
  const typename Model::Bounds bounds(launch.inputs);
  typename Model::template Code<double, true, true> code{{launch.inputs, launch.fault, 0}};

  double position[dimension];
  double x[parameter_count];
  double density = 0;
  for (int attempt = 0; attempt < start_attempts; ++attempt) {
    bool all_given = true;
    const DoubleWord first = (1ULL * launch.start_round * start_attempts + attempt) * dimension;
    KILN_UNROLL_BY(1)
    for (int i = 0; i < dimension; ++i) {
      position[i] = state.at(Layout::position + i, 0);
      if (!isnan(position[i])) continue;
      const RandomWords bits = random_words(launch.seed, launch.start_purpose, start, first + i);
      position[i] = 4 * uniform_float(bits.word[0]) - 2;
      all_given = false;
    }
    density = constrain<Model, double>(bounds, position, x);
    density += code.kiln_log_density({x});
    if (isfinite(density) || all_given) break;
  }
  for (int i = 0; i < dimension; ++i) state.at(Layout::position + i, 0) = position[i];
  Rows<double>(launch.totals, Layout::total_rows, chain).at(Layout::trial_density, 0) = density;

  if constexpr (constexpr long long derived = value_count - parameter_count; derived > 0) {
    code.kiln_generate({x}, launch.derived + chain * derived, {launch.seed, start, 0});
  }
}

}  // namespace kiln::mc
