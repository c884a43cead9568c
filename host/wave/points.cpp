#include "host/wave/points.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "host/core/kaiser.hpp"
#include "host/wave/absorber.hpp"

namespace kiln::wave {
namespace {

/// Hicks's choice for radius 4 and waves of at least four nodes: within 0.1%.
constexpr double kaiser_shape = 6.31;

/// Less than a cell under a free surface the pressure is so small that a sinc's error would show.
/// The odd polynomial through the next four nodes stays right down to the surface.
std::array<float, point_width> weights_under_surface(double depth) {
  std::array<float, point_width> weights{};
  for (int node = 1; node <= point_radius; ++node) {
    double weight = depth / node;
    for (int other = 1; other <= point_radius; ++other) {
      if (other != node) weight *= (depth * depth - other * other) / (node * node - other * other);
    }
    weights[point_radius - 1 + node] = static_cast<float>(weight);
  }
  return weights;
}

struct Entry {
  std::int64_t node;
  InjectionTap tap;
};

InjectionMatrix group_by_node(std::vector<Entry> entries, const NodeBox& bounds) {
  std::ranges::stable_sort(entries, {}, &Entry::node);
  InjectionMatrix matrix{.bounds = bounds};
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
    if (axis == 2 && grid.free_surface && cells < 1) {
      point.weights[axis] = weights_under_surface(cells);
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

InjectionMatrix make_injection(const Medium& medium, double time_step, const Storage& storage,
                               const std::vector<GridPoint>& points) {
  const Grid& grid = medium.grid;
  const GridModel model = medium.model.on(grid, time_step);
  const auto decay = decay_profiles(medium, time_step);

  const Layout& layout = storage.field;
  const NodeRange planes = storage.own[2].widened(point_radius);
  std::vector<Entry> entries;
  NodeBox bounds{};
  const auto add = [&](int source, int x, int y, int z, float weight) {
    // Only a free surface has taps above z = 0. They act on their mirror image, with the other
    // sign.
    if (z < 0) {
      z = -z;
      weight = -weight;
    }
    if (weight == 0 || (grid.free_surface && z == 0) || !planes.contains(z)) return;
    const PerAxis<int> node{x, y, z};
    for (int axis = 0; axis < 3; ++axis) {
      if (entries.empty()) bounds[axis].begin = node[axis];
      bounds[axis] = {std::min(bounds[axis].begin, node[axis]),
                      std::max(bounds[axis].end, node[axis] + 1)};
    }
    weight *= model.courant_squared(node) * (decay[0][x] * decay[1][y] * decay[2][z]);
    entries.push_back({layout.index(x, y, z), {source, weight}});
    if (grid.free_surface && planes.contains(-z))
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
  return group_by_node(std::move(entries), bounds);
}

double injection_bytes(const Storage& storage, std::int64_t points) {
  const double taps = static_cast<double>(points) * point_rows * point_width;
  return taps * sizeof(InjectionTap) +
         std::min(taps, static_cast<double>(storage.field.size)) * 2 * sizeof(std::int64_t);
}

}  // namespace kiln::wave
