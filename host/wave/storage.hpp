#pragma once

#include <array>
#include <cstdint>

#include "host/wave/grid.hpp"

namespace kiln::wave {

/// Where a grid's nodes lie in an engine's arrays.
struct Storage {
  struct Slab {
    NodeRange range;  ///< Empty on a face without a CPML.
    Layout layout;
  };

  Storage(const Grid& grid, bool for_gpu);

  /// For two pressure fields and the model, and three fields in each slab.
  double bytes() const;

  Layout field;
  PerAxis<std::array<Slab, 2>> slabs{};
};

}  // namespace kiln::wave
