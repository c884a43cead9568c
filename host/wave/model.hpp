#pragma once

#include <cstdint>
#include <optional>

#include "cuda/maths/wave_volume.hpp"
#include "host/core/large_vector.hpp"
#include "host/wave/grid.hpp"

namespace kiln::wave {

/// Velocities in m/s, kept as compactly as they came: one value, one for each depth, or an array
/// in the file's order.
struct Model {
  LargeVector<float> velocity;
  PerAxis<std::int64_t> strides{};  ///< Zero along an axis that the values are repeated along.
  float lowest = 0;
  float highest = 0;

  GridModel on(const Grid& grid, double time_step) const;
};

struct Medium {
  Grid grid;
  Model model;
};

/// The [model], [grid] and [boundary] tables. They go together, as a file may set the grid's size.
Medium read_medium(const Setting& config);

/// Velocities from a file, before they are checked.
struct ModelFile {
  Model model;
  PerAxis<std::int64_t> lengths{};  ///< Zero along an axis that the file lacks.
  bool raw = false;
};

ModelFile read_segy_model(const Setting& input, const std::optional<PerAxis<int>>& nodes);

}  // namespace kiln::wave
