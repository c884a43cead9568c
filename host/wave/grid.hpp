#pragma once

#include <cstdint>
#include <optional>

#include "cuda/maths/wave_fields.hpp"
#include "host/core/setting.hpp"

namespace kiln::wave {

using Position = PerAxis<double>;

inline constexpr PerAxis<char> axis_letters{'x', 'y', 'z'};
inline constexpr int max_axis_nodes = 100'000;

/// The model's nodes, and the absorbing layers that are added outside them.
struct Grid {
  PerAxis<int> nodes{};
  PerAxis<double> spacing{};
  Position origin{};
  int order = 8;
  bool sponge = false;  ///< Otherwise CPML.
  int width = 0;        ///< Of the absorbing layers, in cells.
  bool free_surface = false;

  int radius() const { return order / 2; }
  double smallest_spacing() const;
  double largest_spacing() const;

  /// The cells before the model's first node.
  PerAxis<int> corner() const { return {width, width, free_surface ? 0 : width}; }
  PerAxis<int> padded_nodes() const;
  std::int64_t padded_size() const;

  /// A coordinate in cells from the model's first node: a whole number if it is that within
  /// rounding.
  double in_cells(double coordinate, int axis) const;
  bool contains(const Position& position) const;
  bool on_free_surface(const Position& position) const;

  /// The longest time step that is stable at this velocity.
  double stability_limit(double velocity) const;
};

Position read_position(const Setting& setting);

/// `grid.nodes`, if it is given.
std::optional<PerAxis<int>> read_nodes(const Setting& config);

/// The [grid] and [boundary] tables, for a model of that size.
Grid read_grid(const Setting& config, const PerAxis<int>& nodes);

}  // namespace kiln::wave
