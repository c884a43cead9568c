#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "cuda/maths/mandelbrot_color.hpp"
#include "host/core/setting.hpp"

namespace kiln::mandelbrot {

using Srgb = std::array<std::uint8_t, 3>;

struct Palette {
  std::vector<Srgb> stops;  ///< Evenly spaced.
  Srgb inside{};
  float scale = 1;
  bool smooth = true;

  bool operator==(const Palette&) const = default;

  /// The tables of a Coloring.
  std::vector<Light> map() const;
  static std::vector<std::uint8_t> srgb_table();
  Light inside_light() const;
};

Palette read_palette(const Setting& color);

}  // namespace kiln::mandelbrot
