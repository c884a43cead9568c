#include "host/wave/points.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "host/core/kaiser.hpp"
#include "host/core/parallel.hpp"
#include "host/wave/absorber.hpp"
#include "host/wave/boxes.hpp"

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
  int z;
  int x;
  InjectionTap tap;
};

/// The nodes that have one y, with their taps. Those of a node keep the order of their sources.
class Slice {
 public:
  Slice(const Grid& grid, NodeRange planes, int y) : grid_(grid), planes_(planes), y_(y) {}

  void add(int source, const GridPoint& point) {
    const auto& [corner, weights] = point;
    for (int k = 0; k < point_width; ++k) {
      for (int i = 0; i < point_width; ++i) {
        add(corner[2] + k, corner[0] + i,
            {source, weights[0][i] * weights[1][y_ - corner[1]] * weights[2][k]});
      }
    }
  }

  /// `factor_at` multiplies the weights at a node.
  template <class Factor>
  InjectionMatrix group_by_node(const Layout& layout, const Factor& factor_at) && {
    std::ranges::stable_sort(entries_, {}, [](const Entry& at) { return std::pair(at.z, at.x); });
    InjectionMatrix matrix;
    matrix.taps.reserve(entries_.size());
    float factor = 0;
    for (const auto& [z, x, tap] : entries_) {
      if (matrix.nodes.empty() || matrix.nodes.back() != layout.index(x, y_, z)) {
        matrix.nodes.push_back(layout.index(x, y_, z));
        matrix.first_tap.push_back(std::ssize(matrix.taps));
        const int depth = std::abs(z);
        matrix.bounds = hull(matrix.bounds, {{{x, x + 1}, {y_, y_ + 1}, {depth, depth + 1}}});
        factor = factor_at({x, y_, depth});
      }
      matrix.taps.push_back({tap.source, tap.weight * factor});
    }
    return matrix;
  }

 private:
  void add(int z, int x, InjectionTap tap) {
    // Only a free surface has taps above z = 0. They act on their mirror image, with the other
    // sign.
    if (z < 0) {
      z = -z;
      tap.weight = -tap.weight;
    }
    if (tap.weight == 0 || (grid_.free_surface && z == 0) || !planes_.contains(z)) return;
    entries_.push_back({z, x, tap});
    if (grid_.free_surface && planes_.contains(-z))
      entries_.push_back({-z, x, {tap.source, -tap.weight}});
  }

  const Grid& grid_;
  NodeRange planes_;
  int y_;
  std::vector<Entry> entries_;
};

InjectionMatrix join(std::vector<InjectionMatrix> slices) {
  InjectionMatrix whole;
  std::size_t taps = 0;
  for (const InjectionMatrix& slice : slices) taps += slice.taps.size();
  whole.taps.reserve(taps);
  for (InjectionMatrix& slice : slices) {
    for (const std::int64_t first : slice.first_tap)
      whole.first_tap.push_back(std::ssize(whole.taps) + first);
    whole.nodes.insert(whole.nodes.end(), slice.nodes.begin(), slice.nodes.end());
    whole.taps.insert(whole.taps.end(), slice.taps.begin(), slice.taps.end());
    whole.bounds = hull(whole.bounds, slice.bounds);
    slice = {};
  }
  whole.first_tap.push_back(std::ssize(whole.taps));
  return whole;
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
  const auto factor_at = [&](const PerAxis<int>& node) {
    return model.courant_squared(node) *
           (decay[0][node[0]] * decay[1][node[1]] * decay[2][node[2]]);
  };

  std::vector<std::vector<int>> sources_at_y(grid.padded_nodes()[1]);
  for (int source = 0; source < std::ssize(points); ++source) {
    const auto& [corner, weights] = points[source];
    for (int j = 0; j < point_width; ++j) {
      if (weights[1][j] != 0) sources_at_y[corner[1] + j].push_back(source);
    }
  }
  std::vector<InjectionMatrix> slices(sources_at_y.size());
  constexpr std::int64_t points_for_one_thread = 256;
  const std::int64_t grain = std::ssize(points) > points_for_one_thread ? 1 : std::ssize(slices);
  parallel_for(std::ssize(slices), grain, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t y = begin; y < end; ++y) {
      Slice slice(grid, storage.own[2].widened(point_radius), static_cast<int>(y));
      for (const int source : sources_at_y[y]) slice.add(source, points[source]);
      slices[y] = std::move(slice).group_by_node(storage.field, factor_at);
    }
  });
  return join(std::move(slices));
}

double injection_bytes(const Storage& storage, std::int64_t points) {
  const double taps = static_cast<double>(points) * point_rows * point_width;
  return taps * sizeof(InjectionTap) +
         std::min(taps, static_cast<double>(storage.field.size)) * 2 * sizeof(std::int64_t);
}

}  // namespace kiln::wave
