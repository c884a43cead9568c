#pragma once

#include "cuda/maths/mandelbrot_orbit.hpp"

namespace kiln::mandelbrot {

/// Linear light, in integers so that a sum does not depend on its order.
struct alignas(8) Light {
  static constexpr int levels = 1 << 16;

  std::uint16_t channel[3];
};

/// What smoothing adds to a count: from 0 to 1 as the first |z| outside falls from 256^2 to 256.
KILN_FORMULA float count_fraction(const Escape& escape) {
  if (escape.count < 0) return std::numeric_limits<float>::quiet_NaN();
#ifdef __CUDA_ARCH__
  return 1 - __log2f(__log2f(escape.norm) / 16);
#else
  return 1 - std::log2(std::log2(escape.norm) / 16);
#endif
}

struct Coloring {
  static constexpr int map_size = 2048;

  const Light* map;
  const std::uint8_t* srgb;  ///< For each level of light.
  Light inside;
  float scale;
  bool smooth;

  /// Sweeps from 0 to 1 and back while the phase rises by 2.
  KILN_FORMULA static float sweep(float phase) {
    return std::abs(phase - 2 * std::rint(phase / 2));
  }

  /// The place in the map, from 0 to 1. The root suits views of minibrots, whose counts spread
  /// widely. The ripple gives contrast to deep spirals, whose counts are high and close together.
  KILN_FORMULA float place(int count, float fraction) const {
    constexpr int ripple_period = 96;
    const float root = std::sqrt(std::max(static_cast<float>(count) + fraction, 0.0F));
    const float in_period = static_cast<float>(count % ripple_period) + fraction;
    return sweep(scale * (0.2F * (root - 2) + 0.5F * sweep(in_period * (2.0F / ripple_period))));
  }

  KILN_FORMULA Light light(int count, float fraction) const {
    if (count < 0) return inside;
    const float share = place(count, smooth ? fraction : 0);
    return map[std::min(static_cast<int>(share * map_size), map_size - 1)];
  }

  KILN_FORMULA std::uint8_t mean_srgb(std::uint32_t sum, std::uint32_t samples) const {
    return srgb[(sum + samples / 2) / samples];
  }
};

}  // namespace kiln::mandelbrot
