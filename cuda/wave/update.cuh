#pragma once

#include "cuda/maths/wave_stencil.hpp"
#include "cuda/wave/quad.cuh"

// The stencil's formulas, a quad at a time.
namespace kiln::wave::gpu {

/// `neighbours` is a Row or a Column.
template <int Radius, class Neighbours>
__device__ __forceinline__ Quad second_differences(const Neighbours& neighbours) {
  Quad second;
#pragma unroll
  for (int lane = 0; lane < lanes; ++lane) {
    second[lane] = second_difference<Radius>([&](int k) { return neighbours.at(lane, k); });
  }
  return second;
}

__device__ __forceinline__ void add_scaled(float scale, const Quad& term, Quad& sum) {
#pragma unroll
  for (int lane = 0; lane < lanes; ++lane) sum[lane] = multiply_add(scale, term[lane], sum[lane]);
}

template <bool Sponge>
__device__ __forceinline__ Quad next_pressure(const Quad& now, Quad before, Quad courant_squared,
                                              const Quad& laplacian, const Quad& decay_x,
                                              float decay_yz) {
  Quad next;
#pragma unroll
  for (int lane = 0; lane < lanes; ++lane) {
    next[lane] = Sponge ? damped_leapfrog(now[lane], before[lane], courant_squared[lane],
                                          laplacian[lane], decay_x[lane] * decay_yz)
                        : leapfrog(now[lane], before[lane], courant_squared[lane], laplacian[lane]);
  }
  return next;
}

}  // namespace kiln::wave::gpu
