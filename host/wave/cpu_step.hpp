#pragma once

#include "cuda/maths/wave_fields.hpp"

namespace kiln::wave {

/// Rows are stepped in whole multiples of this many nodes.
inline constexpr int cpu_lanes = 8;

/// Engine::step, on all threads. The fields need a halo of zeros on every side.
void step_on_cpu(const Step& step, NodeRange planes);

}  // namespace kiln::wave
