#pragma once

#include <array>
#include <cstdint>

#include "host/wave/grid.hpp"

namespace kiln::wave {

/// Where a grid's nodes lie in an engine's arrays.
struct Storage {
  struct Layer {
    NodeRange range;  ///< Empty on a face without a CPML.
    Layout layout;
  };

  /// Of one slab, if the grid is cut along z into several. Each has `max_radius` planes of halo.
  Storage(const Grid& grid, bool for_gpu, int slab = 0, int slabs = 1);

  /// Of one field in each CPML layer.
  std::int64_t layer_size() const;
  /// What a wavefield takes: the pressures and the model, and three fields in each layer.
  double bytes() const;
  /// Where a plane of a field begins, with its rows of padding.
  std::int64_t plane_start(int z) const;
  /// The nodes between the layers.
  NodeBox interior() const;

  NodeBox own;  ///< The slab's nodes.
  int lanes;    ///< Rows are stepped in whole multiples of this.
  Layout field;
  PerAxis<std::array<Layer, 2>> layers{};
  /// Two steps in one pass cannot work in place, and so need four pressure fields and not two.
  bool two_steps = false;
};

/// A slab holds at least this many of the model's planes: a halo's worth, and a free surface.
inline constexpr int least_slab_planes = 5;

}  // namespace kiln::wave
