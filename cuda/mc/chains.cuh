#pragma once

// The kernels around a model. NVRTC compiles this after the model's source, which defines Model.
// It does so once for each kernel, side by side.

#include "cuda/maths/mc_chain.hpp"
#include "cuda/maths/mc_start.hpp"

namespace kiln::mc {

/// Neighbouring threads that share a chain: part of a warp, a warp, or a whole block.
struct Neighbours {
  static constexpr int warp = 32;
  int member;

  /// The value that another member has, in this one's run of so many.
  template <int Among>
  __device__ __forceinline__ Scalar from(int other, Scalar value) const {
    return Among > 1 ? __shfl_sync(~0U, value, other, Among) : value;
  }

  /// Leaves the same bits with every member, so that they all take the same steps.
  template <int Count>
  __device__ __forceinline__ void mean(Scalar (&values)[Count]) const {
    // Many values go side by side in a loop that stays a loop, which is quick to run and to
    // compile.
    constexpr int together = Count <= 33 ? Count : 8;
    KILN_UNROLL_BY(1)
    for (int first = 0; first < Count; first += together) {
      Scalar sums[together];
      KILN_EACH_PARTIAL(i, together) {
        sums[i] = first + i < Count ? values[first + i] * Scalar(1.0 / team) : 0;
      }
      KILN_UNROLL_BY(1)
      for (int distance = 1; distance < (team < warp ? team : warp); distance *= 2) {
        KILN_EACH_PARTIAL(i, together) sums[i] += __shfl_xor_sync(~0U, sums[i], distance);
      }
      KILN_EACH_PARTIAL(i, together) if (first + i < Count) values[first + i] = sums[i];
    }
    if constexpr (team > warp) {
      __shared__ Scalar of_warps[Count][divide_up(team, warp)];
      __syncthreads();
      if (member % warp == 0) KILN_EACH_PARTIAL(i, Count) of_warps[i][member / warp] = values[i];
      __syncthreads();
      KILN_EACH_PARTIAL(i, Count) {
        values[i] = 0;
        for (const Scalar part : of_warps[i]) values[i] += part;
      }
    }
  }
};

/// Shares whole tiles of chains among the grid, so that a team's warp is always full.
template <int Threads>
__device__ __forceinline__ void for_each_chain(const Launch& launch, const auto& work) {
  const int end = round_up(launch.chains, tile_chains);
  const int stride = gridDim.x * blockDim.x / Threads;
  for (int chain = (blockIdx.x * blockDim.x + threadIdx.x) / Threads; chain < end;
       chain += stride) {
    work(chain);
  }
}

#ifdef KILN_START
extern "C" __global__ void kiln_start(const __grid_constant__ Launch launch) {
  for_each_chain<1>(launch, [&](int chain) { start_chain<Model>(launch, chain); });
}
#else
// A chain stays in registers for the whole launch. Atomics on global memory would hold histograms
// to a quarter of the sampler's rate, so each block counts the middle bins, as many as fit, in
// shared memory, and stays for many chains so that it adds them to the table only once.
extern "C" __global__ void kiln_advance(const __grid_constant__ Launch launch) {
  extern __shared__ Word shared_counts[];
  for (int bin = threadIdx.x; bin < launch.shared_bins; bin += blockDim.x) shared_counts[bin] = 0;
  __syncthreads();

  const auto count = [&](const Histogram& histogram, int bin) {
    const Word slot = bin - histogram.first_shared;
    if (slot < histogram.shared_count) {
      atomicAdd(&shared_counts[histogram.shared_offset + slot], 1);
    } else {
      atomicAdd(&launch.counts[histogram.offset + bin], 1);
    }
  };
  for_each_chain<team>(launch, [&](int chain) {
    advance_chains<Model>(launch, chain, Neighbours{static_cast<int>(threadIdx.x % team)}, count);
  });

  __syncthreads();
  Model::each_histogram([&](int index, int, int) {
    const Histogram& histogram = launch.histograms[index];
    DoubleWord* table = launch.counts + histogram.offset + histogram.first_shared;
    for (int slot = threadIdx.x; slot < histogram.shared_count; slot += blockDim.x) {
      const Word counted = shared_counts[histogram.shared_offset + slot];
      if (counted > 0) atomicAdd(&table[slot], counted);
    }
  });
}
#endif

}  // namespace kiln::mc
