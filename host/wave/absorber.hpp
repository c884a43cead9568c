#pragma once

#include <vector>

#include "host/wave/model.hpp"

// The profiles of the absorbing layers. They depend only on ratios, so they suit any scale.
namespace kiln::wave {

/// The coefficients of CpmlFace.
struct CpmlProfile {
  std::vector<float> psi_gain;
  std::vector<float> psi_keep;
  std::vector<float> zeta_gain;
  std::vector<float> zeta_keep;
};

/// `side` is 0 for the low face and 1 for the high one.
CpmlProfile cpml_profile(const Medium& medium, int axis, int side, double time_step,
                         double frequency);

/// exp(−σ Δt) for each node along an axis. A node's decay is the product over the three.
std::vector<float> sponge_profile(const Medium& medium, int axis, double time_step);

}  // namespace kiln::wave
