#pragma once

#include "cuda/maths/mandelbrot_scene.hpp"
#include "host/mandelbrot/palette.hpp"
#include "host/mandelbrot/view.hpp"

namespace kiln::mandelbrot {

/// A pixel's sums of light then fit in 32 bits.
inline constexpr int most_samples = Light::levels;

/// What is written. This comes from the config alone, as merging has no inputs.
struct Output {
  int width = 0;
  int height = 0;
  std::int64_t frames = 1;
  Path png;  ///< Empty for none.
  bool iterations = false;
  bool smooth = false;
  bool rgb = false;
  bool light = false;

  std::int64_t pixels() const { return std::int64_t{width} * height; }
  /// Whether each frame is one work item, which writes its own PNG. Other PNGs are made at the end,
  /// from /rgb.
  bool png_per_item() const;
  bool needs_rgb() const { return rgb || !png.empty(); }
  bool stores_rgb() const { return rgb || (!png.empty() && !png_per_item()); }
  Path png_of(std::int64_t frame) const;
};

Output read_output(const Setting& config);

struct Settings {
  View view;
  std::vector<std::string> half_heights;  ///< For each frame.
  Output output;
  Palette palette;
  std::uint64_t seed = 0;
  int samples = 1;  ///< In all.
  int earlier_samples = 0;
  int samples_per_launch = most_samples;
  Path earlier;  ///< The result that is continued, if any.

  bool needs_light() const { return samples > 1 && (output.light || output.needs_rgb()); }

  /// The work items are bands of rows, frame after frame.
  int band_rows() const;
  std::int64_t bands() const { return divide_up(output.height, band_rows()); }
  std::int64_t items() const { return output.frames * bands(); }
  Raster band(std::int64_t item) const;

  /// A small copy of a frame, whose pixels are `pilot_coarseness` times as wide.
  Raster pilot() const;
  double pilot_coarseness() const;

  Extended pixel(std::int64_t frame) const;
  /// log2 of the smallest distance in the plane that the frame must resolve.
  double resolution(std::int64_t frame) const;
  /// Whether float64 is too coarse to iterate the frame's points directly.
  bool is_deep(std::int64_t frame) const;
};

Settings read_settings(const Setting& config);

}  // namespace kiln::mandelbrot
