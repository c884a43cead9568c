#include "host/wave/absorber.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "cuda/maths/wave_cpml.hpp"

namespace kiln::wave {
namespace {

/// The CPML's damping at its outer edge, in units of velocity / spacing. With a cubic profile over
/// 20 cells it is a reflection coefficient of 1e-20. The textbook 1e-3 is far too weak for waves
/// that graze a face.
constexpr double cpml_damping = 4.6;

/// What is left of a wave that crosses the sponge and comes back, in nepers. More damping than this
/// reflects more from the sponge's own slope than it saves.
constexpr double sponge_attenuation = 5;

/// How many cells a node lies beyond the model's face, or 0.
int depth_in_layer(const Grid& grid, int axis, int side, int node) {
  const int first = grid.corner()[axis];
  return std::max(side == 0 ? first - node : node - (first + grid.nodes[axis] - 1), 0);
}

}  // namespace

CpmlProfile cpml_profile(const Medium& medium, int axis, int side, double time_step,
                         double frequency) {
  const Grid& grid = medium.grid;
  const int nodes = grid.padded_nodes()[axis];
  const std::vector<float> zeros(nodes);
  CpmlProfile profile{zeros, zeros, zeros, zeros};

  // The recursive convolution of Komatitsch and Martin (2007), for s = 1 + damping / (shift + iω).
  // Without the frequency shift, energy grows back on long runs.
  const auto set_filter = [&](double depth, float& gain, float& keep) {
    const double share = std::min(depth / grid.width, 1.0);
    const double damping =
        cpml_damping * medium.model.highest / grid.spacing[axis] * share * share * share;
    const double shift = std::numbers::pi * frequency * (1 - depth / (grid.width + 1));
    keep = static_cast<float>(std::exp(-(damping + shift) * time_step));
    gain = static_cast<float>(damping / (damping + shift) * (keep - 1));
  };
  for (int node = 0; node < nodes; ++node) {
    const int depth = depth_in_layer(grid, axis, side, node);
    if (depth == 0) continue;
    set_filter(depth + gradient_shift(grid.radius()), profile.psi_gain[node],
               profile.psi_keep[node]);
    set_filter(depth, profile.zeta_gain[node], profile.zeta_keep[node]);
  }
  return profile;
}

PerAxis<std::vector<float>> decay_profiles(const Medium& medium, double time_step) {
  const Grid& grid = medium.grid;
  const double velocity = std::sqrt(double{medium.model.lowest} * medium.model.highest);
  PerAxis<std::vector<float>> decay;
  for (int axis = 0; axis < 3; ++axis) {
    // σ grows as the square of the depth, so a crossing there and back takes 2 σ₀ L / (3 c) nepers.
    const double strongest =
        grid.sponge ? 1.5 * sponge_attenuation * velocity / (grid.width * grid.spacing[axis]) : 0;
    for (int node = 0; node < grid.padded_nodes()[axis]; ++node) {
      const double depth =
          std::max(depth_in_layer(grid, axis, 0, node), depth_in_layer(grid, axis, 1, node));
      decay[axis].push_back(
          static_cast<float>(std::exp(-strongest * std::pow(depth / grid.width, 2) * time_step)));
    }
  }
  return decay;
}

}  // namespace kiln::wave
