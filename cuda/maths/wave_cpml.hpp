#pragma once

#include <array>

#include "cuda/maths/portable.hpp"

// The convolutional perfectly matched layer for the second-order wave equation (after Pasalic and
// McGarry 2010), along the axis normal to one face.
//
// The layer replaces ∂² by (1/s) ∂ (1/s) ∂. Here ∂ is the one-sided difference D of R + 1 taps for
// which −DᵀD is exactly the interior stencil (its minimum-phase spectral factor). So the stretched
// operator stays symmetric and stable, reads no further than the stencil does, and changes no node
// outside the layer. Each 1/s is a recursive filter with one stored value: psi, then zeta.
namespace kiln::wave {

/// Weight in D of the node `offset` further out.
KILN_FORMULA constexpr double gradient_weight(int radius, int offset) {
  constexpr std::array<double, 2> order2{-1.0, 1.0};
  constexpr std::array<double, 3> order4{-1.0773502692, 1.1547005384, -0.0773502692};
  constexpr std::array<double, 5> order8{-1.1181297518, 1.2539879554, -0.1551837103, 0.0209225612,
                                         -0.0015970546};
  if (radius == 1) return order2[offset];
  return radius == 2 ? order4[offset] : order8[offset];
}

/// How many cells outward of its first node D measures the gradient.
constexpr double gradient_shift(int radius) {
  double shift = 0;
  for (int k = 0; k <= radius; ++k) shift += gradient_weight(radius, k) * k * k / 2;
  return shift;
}

/// One node's view of a face. The arrays run inward: element j belongs to the node j further in.
template <int Radius>
struct CpmlNode {
  std::array<float, Radius + 1> psi;
  std::array<float, Radius + 1> psi_gain;
  float psi_keep;
  float zeta;
  float zeta_gain;
  float zeta_keep;
};

struct CpmlUpdate {
  float correction;  ///< To add to the node's second difference.
  float psi;         ///< To store for the next step.
  float zeta;
};

/// `outward(k)` is the pressure k nodes further out, and `second` its second difference. The
/// neighbours' new psi is computed again here, which spares a second pass over memory.
template <int Radius, class Line>
KILN_FORMULA CpmlUpdate cpml_update(const CpmlNode<Radius>& node, const Line& outward,
                                    float second) {
  float divergence = 0;
  float own_psi = 0;
  KILN_UNROLL
  for (int j = 0; j <= Radius; ++j) {
    float gradient = static_cast<float>(gradient_weight(Radius, 0)) * outward(-j);
    KILN_UNROLL
    for (int k = 1; k <= Radius; ++k) {
      gradient += static_cast<float>(gradient_weight(Radius, k)) * outward(k - j);
    }
    const float psi = node.psi[j] + node.psi_gain[j] * gradient;
    divergence -= static_cast<float>(gradient_weight(Radius, j)) * psi;
    if (j == 0) own_psi = psi;
  }
  const float zeta = node.zeta + node.zeta_gain * (second + divergence);
  return {divergence + zeta, node.psi_keep * own_psi, node.zeta_keep * zeta};
}

/// Multiplies a signal by s, one step at a time: the inverse of the filter that keeps zeta.
KILN_FORMULA float stretch(float value, float gain, float keep, float& memory) {
  const float stretched = (value - memory) / (1 + gain);
  memory = keep * (value - stretched);
  return stretched;
}

}  // namespace kiln::wave
