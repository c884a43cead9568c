#pragma once

#include "cuda/maths/mandelbrot_orbit.hpp"

namespace kiln::mandelbrot::gpu {

template <class Method>
__device__ __forceinline__ void step_to_escape(const Method& method, Orbit& orbit, int most_steps) {
  for (int i = 0; i < most_steps; ++i) {
    method.step(orbit.now, orbit.c);
    ++orbit.count;
    if (has_escaped(method.position(orbit.now))) break;
  }
}

/// Follows a warp's orbits to their ends. All of its threads call this, and one whose point is not
/// `wanted` gets Escape::inside.
///
/// A batch has no escape test, and the last is done again step by step. The vote keeps the threads
/// together: without it, each would review, and redo its last batch, while the others wait.
template <class Method>
__device__ __forceinline__ Escape follow(const Method& method, unsigned limit, const Complex& point,
                                         bool wanted) {
  constexpr unsigned whole_warp = 0xFFFFFFFF;
  Orbit orbit = method.start(point);
  Escape escape{Escape::inside};
  bool running = wanted && !method.plainly_inside(orbit.c);
  bool overshot = false;
  if (running) step_to_escape(method, orbit, Method::opening);
  while (true) {
    running = running && !review(method, limit, orbit, escape);
    if (__any_sync(whole_warp, running) == 0) break;
    if (!running) continue;
    Phase ahead = orbit.now;
    method.run_batch(ahead, orbit.c);
    overshot = has_escaped(method.position(ahead));
    running = !overshot;
    if (overshot) continue;
    orbit.now = ahead;
    orbit.count += Method::batch;
  }
  if (!overshot) return escape;
  step_to_escape(method, orbit, Method::batch);
  return escape_at(method.position(orbit.now), orbit.count, limit);
}

}  // namespace kiln::mandelbrot::gpu
