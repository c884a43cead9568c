#pragma once

#include <algorithm>
#include <cstdint>

#include "cuda/maths/wave_fields.hpp"

// How the model's nodes, without absorbing layers, map to and from the grid.
namespace kiln::wave {

/// A velocity model as the grid sees it. A stride of zero repeats the values along that axis.
struct GridModel {
  const float* velocity = nullptr;
  PerAxis<std::int64_t> strides{};
  PerAxis<int> nodes{};
  PerAxis<int> corner{};  ///< The grid node of the model's first node.
  float step_over_spacing = 0;

  /// Absorbing layers copy the model's nearest node.
  KILN_FORMULA float velocity_at(const PerAxis<int>& node) const {
    std::int64_t index = 0;
    KILN_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      index += strides[axis] * std::min(std::max(node[axis] - corner[axis], 0), nodes[axis] - 1);
    }
    return velocity[index];
  }

  KILN_FORMULA float courant_squared(const PerAxis<int>& node) const {
    const float courant = velocity_at(node) * step_over_spacing;
    return courant * courant;
  }
};

/// Every `stride`-th node of the model, packed as [z, y, x].
struct SnapshotGrid {
  PerAxis<int> nodes{};
  PerAxis<int> corner{};
  int stride = 1;
  int first_plane = 0;  ///< Of a part, in the whole snapshot.

  /// The part on these planes of the grid.
  SnapshotGrid within(NodeRange planes) const {
    const auto kept_above = [&](int z) {
      return std::min(divide_up(std::max(z - corner[2], 0), stride), nodes[2]);
    };
    const int first = kept_above(planes.begin);
    return {{nodes[0], nodes[1], kept_above(planes.end) - first},
            {corner[0], corner[1], corner[2] + first * stride},
            stride,
            first};
  }

  KILN_FORMULA std::int64_t size() const { return std::int64_t{nodes[0]} * nodes[1] * nodes[2]; }

  KILN_FORMULA void accumulate(const PerAxis<int>& node, float weight, const float* pressure,
                               const Layout& layout, float* snapshot) const {
    const auto [x, y, z] = node;
    snapshot[(std::int64_t{z} * nodes[1] + y) * nodes[0] + x] +=
        weight * pressure[layout.index(corner[0] + x * stride, corner[1] + y * stride,
                                       corner[2] + z * stride)];
  }
};

}  // namespace kiln::wave
