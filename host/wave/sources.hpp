#pragma once

#include <cstdint>
#include <vector>

#include "host/wave/points.hpp"
#include "host/wave/schedule.hpp"

namespace kiln::wave {

/// Points that drive a field, and what each injects at each step.
struct Sources {
  InjectionMatrix injection;
  std::vector<Pulse> pulses;
  /// The engine works with pulses of size 1 on a grid of spacing 1, so that no choice of units can
  /// underflow. This turns its pressures into the real ones.
  double scale = 1;

  /// As [step, point], up to `end` or until all have fallen silent.
  LargeVector<float> amplitudes(std::int64_t begin, std::int64_t end) const;
};

Sources fire_shot(const Settings& settings, const Schedule& schedule, const Storage& storage,
                  std::int64_t shot);

}  // namespace kiln::wave
