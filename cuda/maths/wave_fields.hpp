#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "cuda/maths/portable.hpp"

// What one time step reads and writes. Pointers refer to the memory of the engine that runs it.
namespace kiln::wave {

/// Values along x, y and z, in that order.
template <class T>
using PerAxis = std::array<T, 3>;

/// The nodes from `begin` up to `end` along one axis.
struct NodeRange {
  int begin = 0;
  int end = 0;

  KILN_FORMULA bool contains(int node) const { return node >= begin && node < end; }
  KILN_FORMULA constexpr int size() const { return std::max(end - begin, 0); }
  KILN_FORMULA int nearest(int node) const { return std::min(std::max(node, begin), end - 1); }
  KILN_FORMULA NodeRange widened(int nodes) const { return {begin - nodes, end + nodes}; }
  KILN_FORMULA NodeRange within(NodeRange other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
};

using NodeBox = PerAxis<NodeRange>;

constexpr NodeBox box_of(const PerAxis<int>& nodes) {
  return {{{0, nodes[0]}, {0, nodes[1]}, {0, nodes[2]}}};
}

constexpr std::int64_t volume(const NodeBox& box) {
  return std::int64_t{box[0].size()} * box[1].size() * box[2].size();
}

/// Up to this many boxes go into one call: the six sides of a shell, and one more.
inline constexpr int max_boxes = 7;

/// Where grid nodes lie in an array. Neighbours along x are adjacent.
struct Layout {
  std::int64_t origin = 0;  ///< The index that node (0, 0, 0) has, or would have.
  std::int64_t row = 0;
  std::int64_t plane = 0;
  std::int64_t size = 0;

  KILN_FORMULA std::int64_t index(int x, int y, int z) const {
    return origin + x + y * row + z * plane;
  }
  KILN_FORMULA std::int64_t stride(int axis) const {
    if (axis == 0) return 1;
    return axis == 1 ? row : plane;
  }
};

/// The CPML on one face. Its fields exist only in a slab of the grid.
struct CpmlFace {
  NodeRange slab;  ///< Along the face's axis. Empty where there is no CPML.
  Layout layout;
  const float* psi = nullptr;
  float* next_psi = nullptr;
  float* zeta = nullptr;
  // Filter coefficients by node along the axis, zero outside the layer.
  const float* psi_gain = nullptr;
  const float* psi_keep = nullptr;
  const float* zeta_gain = nullptr;
  const float* zeta_keep = nullptr;
};

struct Step {
  int radius = 0;
  PerAxis<int> nodes{};         ///< Absorbing layers included.
  PerAxis<float> axis_scale{};  ///< (smallest spacing / spacing)².
  /// Pressure is then odd about z = 0, and the planes above it hold that mirror image.
  bool free_surface = false;

  Layout layout;
  const float* pressure = nullptr;
  const float* before = nullptr;
  float* next = nullptr;                   ///< May be the same array as `before`.
  const float* courant_squared = nullptr;  ///< Zero in padding, which therefore stays at rest.
  /// Beyond this box, the nodes repeat the `courant_squared` of the nearest one in it.
  NodeBox model{};

  PerAxis<std::array<CpmlFace, 2>> faces{};  ///< The low face, then the high one.
  PerAxis<const float*> decay{};             ///< The sponge's factors by node; null under CPML.

  KILN_FORMULA bool sponge() const { return decay[0] != nullptr; }
  KILN_FORMULA float decay_at(int x, int y, int z) const {
    return sponge() ? decay[0][x] * (decay[1][y] * decay[2][z]) : 1;
  }
};

}  // namespace kiln::wave
