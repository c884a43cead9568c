#pragma once

#include <array>
#include <cstdint>

#include "cuda/maths/wave_fields.hpp"

// The two linear operators between the grid and points: sampling and injection.
namespace kiln::wave {

inline constexpr int point_radius = 4;
inline constexpr int point_width = 2 * point_radius;
inline constexpr int point_rows = point_width * point_width;

/// A position, as separable weights on a cube of nodes.
struct GridPoint {
  PerAxis<int> corner;
  PerAxis<std::array<float, point_width>> weights;
};

/// What one of the cube's `point_rows` rows adds to the pressure at the point.
KILN_FORMULA float sample_row(const GridPoint& point, int row, const float* pressure,
                              const Layout& layout) {
  const int y = row % point_width;
  const int z = row / point_width;
  const float weight = point.weights[1][y] * point.weights[2][z];
  if (weight == 0) return 0;
  const float* line =
      pressure + layout.index(point.corner[0], point.corner[1] + y, point.corner[2] + z);
  float sum = 0;
  KILN_UNROLL
  for (int x = 0; x < point_width; ++x) sum += point.weights[0][x] * line[x];
  return weight * sum;
}

struct InjectionTap {
  int source;
  float weight;
};

/// A sparse matrix from source amplitudes to nodes. It is stored by node, so that sources that
/// overlap are summed in a fixed order and need no atomics.
struct Injection {
  std::int64_t node_count = 0;
  const std::int64_t* nodes = nullptr;      ///< Indices into the field.
  const std::int64_t* first_tap = nullptr;  ///< One for each node, and the end.
  const InjectionTap* taps = nullptr;
  NodeBox bounds{};  ///< Of the nodes.
};

KILN_FORMULA void inject_node(const Injection& injection, std::int64_t node,
                              const float* amplitudes, float* pressure) {
  float sum = 0;
  for (auto tap = injection.first_tap[node]; tap < injection.first_tap[node + 1]; ++tap) {
    sum += injection.taps[tap].weight * amplitudes[injection.taps[tap].source];
  }
  pressure[injection.nodes[node]] += sum;
}

}  // namespace kiln::wave
