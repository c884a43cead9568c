#include <cmath>

#include "cuda/maths/wave_cpml.hpp"
#include "cuda/maths/wave_stencil.hpp"
#include "support/catch.hpp"

namespace kiln::wave {

TEST_CASE("a stencil of radius R differentiates powers up to 2R + 1 exactly") {
  const int radius = GENERATE(1, 2, 4);
  for (int power = 0; power <= 2 * radius + 1; ++power) {
    double sum = 0;
    for (int k = -radius; k <= radius; ++k)
      sum += stencil_weight(radius, std::abs(k)) * std::pow(k, power);
    CHECK(std::abs(sum - (power == 2 ? 2 : 0)) < 1e-11);
  }
}

TEST_CASE("the CPML's gradient is a factor of the stencil") {
  const int radius = GENERATE(1, 2, 4);
  for (int lag = 0; lag <= radius; ++lag) {
    double sum = 0;
    for (int k = 0; k + lag <= radius; ++k)
      sum += gradient_weight(radius, k) * gradient_weight(radius, k + lag);
    CHECK(std::abs(sum + stencil_weight(radius, lag)) < 1e-9);
  }
}

TEST_CASE(
    "a CPML whose filters scale by 1 + g stretches the second difference by (1 + g) squared") {
  constexpr float gain = -0.3F;
  CpmlNode<4> node{.zeta_gain = gain};
  node.psi_gain.fill(gain);
  const auto line = [](int k) { return std::sin(0.7F * static_cast<float>(k) + 1); };
  const float second = second_difference<4>(line);
  CHECK(std::abs(second + cpml_update(node, line, second).correction - second * 0.49F) < 1e-6);
}

}  // namespace kiln::wave
