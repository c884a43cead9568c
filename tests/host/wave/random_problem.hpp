#pragma once

#include <random>
#include <vector>

#include "host/wave/points.hpp"

namespace kiln::wave {

/// Small, of any order and boundary, and of sizes that fit no tile. `most_nodes` bounds the model.
inline Medium random_medium(std::mt19937& random, const PerAxis<int>& most_nodes) {
  const auto between = [&](int least, int most) {
    return std::uniform_int_distribution(least, most)(random);
  };
  const Grid grid{.nodes = {between(0, 4) == 0 ? between(1, 3) : between(4, most_nodes[0]),
                            between(1, most_nodes[1]), between(2, most_nodes[2])},
                  .spacing = {10, 12.5, 8},
                  .order = 2 << between(0, 2),
                  .sponge = between(0, 1) == 0,
                  .width = between(4, 11),
                  .free_surface = between(0, 1) == 0};
  const auto [nx, ny, nz] = grid.nodes;
  Model model{
      LargeVector<float>(std::int64_t{nx} * ny * nz), {1, nx, std::int64_t{nx} * ny}, 1500, 3000};
  for (float& velocity : model.velocity) velocity = static_cast<float>(between(1500, 3000));
  return {grid, std::move(model)};
}

/// Anywhere that is `margin` cells inside the model.
inline std::vector<GridPoint> random_points(const Grid& grid, std::mt19937& random, int count,
                                            int margin = 0) {
  std::vector<GridPoint> points(count);
  for (GridPoint& point : points) {
    Position position{};
    for (int axis = 0; axis < 3; ++axis) {
      const double share = std::uniform_real_distribution(0.0, 1.0)(random);
      position[axis] = (margin + share * (grid.nodes[axis] - 1 - 2 * margin)) * grid.spacing[axis];
    }
    point = locate(grid, position);
  }
  return points;
}

}  // namespace kiln::wave
