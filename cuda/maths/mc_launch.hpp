#pragma once

// What the host and a compiled model pass each other. Like every header that a model includes, this
// uses no standard header: NVRTC has none, and they would treble the time to compile for the CPU.

#include "cuda/maths/random.hpp"

namespace kiln::mc {

/// Arrays over chains are [tile][row][chain in tile]. A tile's row is whole vectors for the CPU,
/// and whole memory sectors for the GPU.
inline constexpr int tile_chains = 16;
inline constexpr int max_rank = 4;
inline constexpr int max_histograms = 16;
inline constexpr int factor_padding = 256;

/// Data, a constant or a bound.
struct Input {
  const double* exact;
  const float* rounded;  ///< With float32 only.
  int shape[max_rank];
  double value;  ///< Of a scalar.
};

/// The first index that a trial evaluation found out of range.
struct Fault {
  int found;
  int array;  ///< Its place among the inputs and then the variables, or -1 for a local array.
  int line;
  int size;
  double index;
};

struct HistogramAxis {
  double low;
  double high;
  double bins_per_unit;
  int bins;
};

struct Histogram {
  HistogramAxis axes[2];
  int offset;  ///< Of its bins among those of all histograms.
  /// The GPU counts these of its bins in shared memory, from `shared_offset` on.
  int first_shared;
  int shared_count;
  int shared_offset;
};

/// The rows of a chain's arrays. A draw's values are the parameters and then the derived
/// quantities, and the first `tracked` have their moments taken.
struct Layout {
  int dimension;   ///< Of the unconstrained position.
  int parameters;  ///< More than that, if there is a simplex.
  int tracked;
  int values;
  bool has_gradient;

  // The state, in the working precision.
  static constexpr int log_density = 0;
  static constexpr int step_scale = 1;  ///< The chain's own factor on the size of its steps.
  static constexpr int position = 2;
  KILN_FORMULA constexpr int gradient() const { return position + dimension; }
  KILN_FORMULA constexpr int state_rows() const {
    return gradient() + (has_gradient ? dimension : 0);
  }

  // The totals, in float64.
  static constexpr int accepted = 0;
  static constexpr int invalid = 1;
  static constexpr int divergent = 2;
  static constexpr int trial_density = 3;
  static constexpr int total_rows = 4;

  // The moments, in the working precision: each value's first draw, the recent sums of offsets from
  // it, and those of their squares. These move to the sums, in float64, before rounding can tell.
  KILN_FORMULA constexpr int moment_rows() const { return 3 * tracked; }
  KILN_FORMULA constexpr int sum_rows() const { return 2 * tracked; }

  /// A recorded draw: the values, the log density, and whether it diverged.
  KILN_FORMULA constexpr int draw_rows() const { return values + 2; }
};

/// How far transitions go, in units of the metric.
struct Stride {
  double step_size;
  double trajectory_length;
  int max_leapfrogs;
  /// Every fourth trajectory takes steps that are so many times shorter. They free the chains that
  /// are caught where the density is more sharply curved than in its bulk.
  int refinement = 1;

  KILN_FORMULA double step_size_at(Word step) const {
    return step % 4 == 3 ? step_size / refinement : step_size;
  }

  /// The share of the trajectory length that a transition takes, from 0.2 to 1.2. It is the same
  /// for all chains, so that they stay in step, and fills its range evenly (by the golden ratio).
  KILN_FORMULA static double jitter(Word step) { return 0.2 + (step * 0x9E3779B9U) * 0x1p-32; }
};

struct Launch {
  DoubleWord seed;
  Purpose start_purpose = Purpose::chain_start;
  Purpose step_purpose = Purpose::chain_step;
  Word first_chain;
  int chains;            ///< The last tile is filled up with chains that count nowhere.
  int chains_per_start;  ///< So many neighbours share their random start.
  int start_round;       ///< Each round tries other random starts.
  const Input* inputs;
  Fault* fault;
  /// The metric's Cholesky factor by columns, then by rows, and then `factor_padding` zeros.
  const void* factor;
  Stride stride;

  void* state;
  void* totals;
  void* moments;
  void* sums;
  double* derived;  ///< [chain][value], for models with too many to keep in registers.

  /// A launch never crosses a multiple of 2^32 steps, so its loop counts in 32 bits.
  DoubleWord first_step;
  int steps;
  int steps_to_draw;  ///< Above `steps` during warm-up.
  int thin;
  Word first_draw;

  void* draws;  ///< [variable][chain][slot][element], which is the order of the file.
  int recorded_chains;
  int slots;

  DoubleWord* counts;
  int shared_bins;
  Histogram histograms[max_histograms];
};

}  // namespace kiln::mc
