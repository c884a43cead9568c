#pragma once

#include <array>

#include "cuda/maths/wave_cpml.hpp"
#include "cuda/maths/wave_fields.hpp"

// What gradients and migration compute at one node: docs/wave-method.md derives it.
namespace kiln::wave {

/// A weighted sum of a field's last two times, the earlier one decayed as the sponge does.
struct Blend {
  float now_weight;
  float before_weight;

  KILN_FORMULA float operator()(float now, float before, float decay) const {
    return now_weight * now + before_weight * decay * before;
  }
};

// Both are centred half a step back.
KILN_FORMULA constexpr Blend rate_of_change() { return {1, -1}; }
KILN_FORMULA constexpr Blend mean_pressure() { return {0.5F, 0.5F}; }

/// What is done with the rate of change of an adjoint field, after one of its steps.
struct Correlation {
  /// For each CPML face, in its slab's layout, the memory of `stretch`. Null leaves that out.
  PerAxis<std::array<float*, 2>> memories{};
  // In the field's layout. Without `forward`, only the memories advance.
  const float* forward = nullptr;
  float* sum = nullptr;           ///< Of the rate times `forward`.
  float* illumination = nullptr;  ///< The sum of `forward` squared. May be null.
};

}  // namespace kiln::wave
