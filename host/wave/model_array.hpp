#pragma once

#include "host/wave/model.hpp"

namespace kiln::wave {

/// An array's velocities, and the spacing in metres along each axis whose coordinates give one.
struct ArrayModel {
  ModelFile file;
  PerAxis<double> spacing{};
};

/// Follows what the file says of its axes, unless the input's `axes` and `flip` say otherwise.
ArrayModel read_array_model(const Setting& input);

}  // namespace kiln::wave
