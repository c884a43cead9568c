#pragma once

#include "cuda/maths/mandelbrot_perturbed.hpp"

namespace kiln::mandelbrot::gpu {

/// Whether the orbit escapes within a step, or has escaped. This is asked of the float32 unit,
/// which is idle, about the upper halves of the numbers.
__device__ __forceinline__ bool is_far(const Complex& z) {
  const auto size = [](double part) { return fabsf(__int_as_float(__double2hiint(part))); };
  const float far = size(128);
  return !((size(z.re) < far) & (size(z.im) < far));
}

/// Takes a batch of plain steps. False if it stopped short, because the orbit is about to escape.
__device__ __forceinline__ bool take_batch(const Direct& /*method*/, Orbit& orbit) {
  constexpr int strides = 8;
  constexpr int stride = 16;
#pragma unroll
  for (int i = 0; i < strides; ++i) {
    Phase ahead = orbit.now;
#pragma unroll
    for (int step = 0; step < stride; ++step) Direct::step(ahead, orbit.c);
    if (is_far(ahead.z)) return false;
    orbit.now = ahead;
    orbit.count += stride;
  }
  return true;
}

__device__ __forceinline__ bool take_batch(const Perturbed& method, Orbit& orbit) {
  Phase ahead = orbit.now;
  method.run_batch(ahead, orbit.c);
  if (has_escaped(method.position(ahead))) return false;
  orbit.now = ahead;
  orbit.count += Perturbed::batch;
  return true;
}

/// Follows a warp's orbits to their ends. All of its threads call this, and one whose point is not
/// `wanted` gets Escape::inside.
///
/// Steps have no escape test, and the last few are done again with one. The vote keeps the threads
/// together: without it, each would review, and redo its last steps, while the others wait.
template <class Method>
__device__ __forceinline__ Escape follow(const Method& method, unsigned limit, const Complex& point,
                                         bool wanted) {
  constexpr unsigned whole_warp = 0xFFFFFFFF;
  Orbit orbit = method.start(point);
  Escape escape{Escape::inside};
  bool running = wanted && !method.plainly_inside(orbit.c);
  bool overshot = false;
  while (true) {
    running = running && !review(method, limit, orbit, escape);
    if (__any_sync(whole_warp, running) == 0) break;
    if (!running) continue;
    running = take_batch(method, orbit);
    overshot = !running;
  }
  if (!overshot) return escape;
  step_to_escape(method, orbit);
  return escape_at(method.position(orbit.now), orbit.count, limit);
}

}  // namespace kiln::mandelbrot::gpu
