#include "host/wave/grid.hpp"

#include <algorithm>
#include <cmath>

#include "cuda/maths/wave_points.hpp"
#include "cuda/maths/wave_stencil.hpp"

namespace kiln::wave {
namespace {

constexpr int max_width = 1000;
/// Kernels hold offsets within a plane in 32 bits.
constexpr std::int64_t max_plane_nodes = 1'000'000'000;

}  // namespace

double Grid::smallest_spacing() const { return std::ranges::min(spacing); }

double Grid::largest_spacing() const { return std::ranges::max(spacing); }

PerAxis<int> Grid::padded_nodes() const {
  return {nodes[0] + 2 * width, nodes[1] + 2 * width, corner()[2] + nodes[2] + width};
}

std::int64_t Grid::padded_size() const {
  const auto [x, y, z] = padded_nodes();
  return std::int64_t{x} * y * z;
}

double Grid::in_cells(double coordinate, int axis) const {
  constexpr double tolerance = 1e-6;
  const double cells = (coordinate - origin[axis]) / spacing[axis];
  return std::abs(cells - std::round(cells)) < tolerance ? std::round(cells) : cells;
}

bool Grid::contains(const Position& position) const {
  return std::ranges::all_of(PerAxis<int>{0, 1, 2}, [&](int axis) {
    const double cells = in_cells(position[axis], axis);
    return cells >= 0 && cells <= nodes[axis] - 1;
  });
}

bool Grid::on_free_surface(const Position& position) const {
  return free_surface && in_cells(position[2], 2) == 0;
}

double Grid::stability_limit(double velocity) const {
  // The stencil is largest on a field that alternates in sign.
  double largest = 0;
  for (int k = -radius(); k <= radius(); ++k)
    largest += std::abs(stencil_weight(radius(), std::abs(k)));
  return 2 / (velocity * std::sqrt(largest) *
              std::hypot(1 / spacing[0], 1 / spacing[1], 1 / spacing[2]));
}

Position read_position(const Setting& setting) {
  Position position{};
  std::ranges::transform(setting.items(3), position.begin(), &Setting::number);
  return position;
}

std::optional<PerAxis<int>> read_nodes(const Setting& config) {
  const Setting setting =
      config["grid"].keys({"nodes", "spacing", "origin", "order", "allow_dispersion",
                           "ranks_per_shot", "steps_per_pass"})["nodes"];
  if (!setting.given()) return std::nullopt;
  PerAxis<int> nodes{};
  std::ranges::transform(setting.items(3), nodes.begin(), [](const Setting& count) {
    return static_cast<int>(count.integer(1, max_axis_nodes));
  });
  return nodes;
}

Grid read_grid(const Setting& config, const PerAxis<int>& nodes) {
  const Setting table = config["grid"];
  table["nodes"].otherwise(std::vector<double>(nodes.begin(), nodes.end()));
  Grid grid{.nodes = read_nodes(config).value_or(nodes)};
  if (table["spacing"].is_list()) {
    std::ranges::transform(table["spacing"].items(3), grid.spacing.begin(), &Setting::positive);
  } else {
    grid.spacing.fill(table["spacing"].positive());
  }
  grid.origin = read_position(table["origin"].otherwise(std::vector<double>(3)));
  const double order = table["order"].otherwise(8).number();
  if (order != 2 && order != 4 && order != 8) table["order"].refuse("must be 2, 4 or 8");
  grid.order = static_cast<int>(table["order"].integer(2));

  const Setting boundary = config["boundary"].keys({"kind", "width", "free_surface"});
  grid.sponge = boundary["kind"].otherwise("cpml").choice({"cpml", "sponge"}) == "sponge";
  // A point on a face reaches `point_radius` cells into the layer.
  grid.width = static_cast<int>(boundary["width"].otherwise(20).integer(point_radius, max_width));
  grid.free_surface = boundary["free_surface"].otherwise(false).flag();

  if (grid.padded_size() / grid.padded_nodes()[2] > max_plane_nodes) {
    table["nodes"].refuse("a horizontal plane may have at most {} nodes, absorbing layers included",
                          max_plane_nodes);
  }
  return grid;
}

}  // namespace kiln::wave
