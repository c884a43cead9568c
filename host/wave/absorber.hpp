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

/// The sponge's exp(−σ Δt) for each node along each axis, or ones under a CPML. A node's decay is
/// the product of its three.
PerAxis<std::vector<float>> decay_profiles(const Medium& medium, double time_step);

}  // namespace kiln::wave
