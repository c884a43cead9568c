#pragma once

#include <array>
#include <type_traits>

#include "cuda/maths/portable.hpp"

// The acoustic update at one node, free of units: lengths are in units of the smallest spacing h,
// and the model enters as the squared Courant number (c Δt / h)². A stencil of radius R has order
// 2R.
namespace kiln::wave {

inline constexpr int max_radius = 4;

/// Weight of the nodes at ±offset in the central second difference.
KILN_FORMULA constexpr double stencil_weight(int radius, int offset) {
  constexpr std::array<double, 2> order2{-2.0, 1.0};
  constexpr std::array<double, 3> order4{-5.0 / 2, 4.0 / 3, -1.0 / 12};
  constexpr std::array<double, 5> order8{-205.0 / 72, 8.0 / 5, -1.0 / 5, 8.0 / 315, -1.0 / 560};
  if (radius == 1) return order2[offset];
  return radius == 2 ? order4[offset] : order8[offset];
}

/// a · b + c. On the GPU it is always fused, so that kernels of any shape give the same bits.
KILN_FORMULA float multiply_add(float a, float b, float c) {
#ifdef __CUDA_ARCH__
  return fmaf(a, b, c);
#else
  return a * b + c;
#endif
}

/// The second difference along one axis, where `line(k)` is the pressure k nodes away.
template <int Radius, class Line>
KILN_FORMULA float second_difference(const Line& line) {
  float sum = static_cast<float>(stencil_weight(Radius, 0)) * line(0);
  KILN_UNROLL
  for (int k = 1; k <= Radius; ++k) {
    sum = multiply_add(static_cast<float>(stencil_weight(Radius, k)), line(-k) + line(k), sum);
  }
  return sum;
}

/// One leapfrog step of ∂²p/∂t² = c² ∇²p.
KILN_FORMULA float leapfrog(float now, float before, float courant_squared, float laplacian) {
  return multiply_add(courant_squared, laplacian, multiply_add(2, now, -before));
}

/// One leapfrog step of (∂/∂t + σ)² p = c² ∇²p, with decay = exp(−σ Δt) (Cerjan et al. 1985).
KILN_FORMULA float damped_leapfrog(float now, float before, float courant_squared, float laplacian,
                                   float decay) {
  return decay * leapfrog(now, decay * before, courant_squared, laplacian);
}

/// Calls `action` with the radius as a compile-time constant.
template <class Action>
decltype(auto) with_radius(int radius, const Action& action) {
  if (radius == 1) return action(std::integral_constant<int, 1>{});
  if (radius == 2) return action(std::integral_constant<int, 2>{});
  return action(std::integral_constant<int, 4>{});
}

}  // namespace kiln::wave
