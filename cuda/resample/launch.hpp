#pragma once

#include <cuda_runtime_api.h>

#include "cuda/maths/resample_filters.hpp"

// Each sum of resample_filters.hpp, for float or double. `load` brings a kernel onto the current
// device, and must come before its first launch.
namespace kiln::resample::gpu {

/// A thread block takes this many rows of one tile.
inline constexpr int tile_rows = 128;
inline constexpr int tile_columns = 64;
/// A bank's span and split are multiples of this.
inline constexpr int span_step = 32;

template <class Real>
struct FilterKernel {
  static void load();
  static void launch(const Bank<Real>& bank, Block<const Real> input, Block<Real> output,
                     cudaStream_t stream);
};

template <class Real>
struct InterpolateKernel {
  static void load();
  /// `table` is [power][tap][segment]. The input holds every tap of every position.
  static void launch(const Real* table, const Positions& positions, Block<const Real> input,
                     Block<Real> output, cudaStream_t stream);
};

template <class Real>
struct SincKernel {
  static void load();
  static void launch(const LongSinc<Real>& sinc, const Positions& positions,
                     Block<const Real> input, Block<Real> output, cudaStream_t stream);
};

}  // namespace kiln::resample::gpu
