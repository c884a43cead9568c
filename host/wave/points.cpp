#include "host/wave/points.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "host/wave/absorber.hpp"
#include "host/wave/fourier.hpp"

namespace kiln::wave {
namespace {

/// Hicks's choice for radius 4 and waves of at least four nodes: within 0.1%.
constexpr double kaiser_shape = 6.31;

struct Entry {
  std::int64_t node;
  InjectionTap tap;
};

InjectionMatrix group_by_node(std::vector<Entry> entries) {
  std::ranges::stable_sort(entries, {}, &Entry::node);
  InjectionMatrix matrix;
  for (const Entry& entry : entries) {
    if (matrix.nodes.empty() || matrix.nodes.back() != entry.node) {
      matrix.nodes.push_back(entry.node);
      matrix.first_tap.push_back(std::ssize(matrix.taps));
    }
    matrix.taps.push_back(entry.tap);
  }
  matrix.first_tap.push_back(std::ssize(matrix.taps));
  return matrix;
}

}  // namespace

GridPoint locate(const Grid& grid, const Position& position) {
  GridPoint point{};
  for (int axis = 0; axis < 3; ++axis) {
    const double cells = grid.in_cells(position[axis], axis);
    const int first = static_cast<int>(std::floor(cells)) + 1 - point_radius;
    point.corner[axis] = grid.corner()[axis] + first;
    if (cells == std::floor(cells)) {
      point.weights[axis][point_radius - 1] = 1;
      continue;
    }
    for (int i = 0; i < point_width; ++i) {
      const double offset = first + i - cells;
      const double angle = std::numbers::pi * offset;
      point.weights[axis][i] = static_cast<float>(
          std::sin(angle) / angle * kaiser_window(offset / point_radius, kaiser_shape));
    }
  }
  return point;
}

InjectionMatrix make_injection(const Medium& medium, double time_step, const Layout& layout,
                               const std::vector<GridPoint>& points) {
  const Grid& grid = medium.grid;
  const GridModel model = medium.model.on(grid, time_step);
  PerAxis<std::vector<float>> decay;
  for (int axis = 0; axis < 3 && grid.sponge; ++axis)
    decay[axis] = sponge_profile(medium, axis, time_step);

  std::vector<Entry> entries;
  const auto add = [&](int source, int x, int y, int z, float weight) {
    // Only a free surface has taps above z = 0. They act on their mirror image, with the other
    // sign.
    if (z < 0) {
      z = -z;
      weight = -weight;
    }
    if (weight == 0 || (grid.free_surface && z == 0)) return;
    weight *= model.courant_squared({x, y, z}) *
              (grid.sponge ? decay[0][x] * decay[1][y] * decay[2][z] : 1);
    entries.push_back({layout.index(x, y, z), {source, weight}});
    if (grid.free_surface && z <= point_radius)
      entries.push_back({layout.index(x, y, -z), {source, -weight}});
  };
  for (int source = 0; source < std::ssize(points); ++source) {
    const auto& [corner, weights] = points[source];
    for (int k = 0; k < point_width; ++k) {
      for (int j = 0; j < point_width; ++j) {
        for (int i = 0; i < point_width; ++i) {
          add(source, corner[0] + i, corner[1] + j, corner[2] + k,
              weights[0][i] * weights[1][j] * weights[2][k]);
        }
      }
    }
  }
  return group_by_node(std::move(entries));
}

}  // namespace kiln::wave
