#include "host/mandelbrot/settings.hpp"

#include <numbers>

#include "host/core/decimal.hpp"
#include "host/core/text.hpp"
#include "host/mandelbrot/big_float.hpp"
#include "host/mandelbrot/earlier.hpp"
#include "host/run/job.hpp"

namespace kiln::mandelbrot {
namespace {

constexpr int longest_side = 1 << 20;
/// Holds a 3840 x 2160 frame, and bounds the memory that any image needs.
constexpr int most_band_pixels = 1 << 23;

}  // namespace

bool Output::png_per_item() const {
  return !png.empty() && frames > 1 && pixels() <= most_band_pixels;
}

Path Output::png_of(std::int64_t frame) const {
  if (frames == 1) return png;
  return png.parent_path() / fmt::format("{}_{:0{}}{}", png.stem().string(), frame,
                                         frames > 100'000 ? 6 : 5, png.extension().string());
}

Output read_output(const Setting& config) {
  const Setting image = config["image"].keys({"width", "height"});
  const Setting png = config["output"].keys({"png", "arrays"})["png"];
  Output output{
      .width = static_cast<int>(image["width"].otherwise(1920).integer(1, longest_side)),
      .height = static_cast<int>(image["height"].otherwise(1080).integer(1, longest_side)),
      .frames = read_frame_count(config["zoom"])};
  if (png.given()) {
    output.png = png.path();
    if (lower_case(output.png.extension().string()) != ".png") png.refuse("must end in .png");
    if (output.frames > 1) config["output"]["arrays"].otherwise(std::vector<std::string>{});
    for (std::int64_t frame = 0; frame < output.frames && !output.png_per_item(); ++frame) {
      png.add_side_file(output.png_of(frame));
    }
  }
  const std::vector<std::string> all{"iterations", "smooth", "rgb", "light"};
  output.iterations = keeps_array(config, "iterations", all);
  output.smooth = keeps_array(config, "smooth", all);
  output.rgb = keeps_array(config, "rgb", all);
  output.light = keeps_array(config, "light", all);
  return output;
}

int Settings::band_rows() const {
  // A still with many samples is cut finer, so that shards can share it.
  constexpr int least_band_pixels = 1 << 17;
  const int shares = output.frames > 1 ? 1 : samples - earlier_samples;
  const int pixels = std::max(most_band_pixels / shares, least_band_pixels);
  if (output.pixels() <= pixels) return output.height;
  const int most_rows = std::max(pixels / output.width / tile_side, 1) * tile_side;
  const int even_rows = divide_up(output.height, divide_up(output.height, most_rows));
  return std::min(round_up(even_rows, tile_side), output.height);
}

Raster Settings::band(std::int64_t item) const {
  const int first = static_cast<int>(item % bands()) * band_rows();
  return {output.width, output.height, {first, std::min(band_rows(), output.height - first)}, seed};
}

double Settings::pilot_coarseness() const {
  constexpr double pilot_pixels = 1 << 14;
  return std::max(std::sqrt(static_cast<double>(output.pixels()) / pilot_pixels), 1.0);
}

Raster Settings::pilot() const {
  const auto coarse = [&](int side) {
    return std::max(static_cast<int>(side / pilot_coarseness()), 1);
  };
  return {coarse(output.width), coarse(output.height), {0, coarse(output.height)}};
}

Extended Settings::pixel(std::int64_t frame) const {
  BigFloat size(half_heights[frame]);
  mpfr_div_d(size, size, 0.5 * output.height, MPFR_RNDN);
  return size.to_extended();
}

double Settings::resolution(std::int64_t frame) const {
  double finest = log2_modulus(pixel(frame));
  // A tiny image with a pixel at its very centre asks about that point, to all of its digits.
  constexpr int most_probe_pixels = 1 << 10;
  if (output.pixels() % 2 == 0 || output.pixels() > most_probe_pixels) return finest;
  for (const std::string& part : view.center) {
    const DecimalShape shape = decimal_shape(part).value_or(DecimalShape{});
    const auto last_place = static_cast<double>(shape.exponent - shape.digits);
    finest = std::min(finest, last_place / std::numbers::log10e * std::numbers::log2e);
  }
  return finest;
}

// Rounding in the direct iteration moves a point by an ulp or two. At 1e6 ulps a pixel that changes
// about one in 10,000 of the counts that are stable to 1e-6 pixel, so the limit is 1e8 ulps.
bool Settings::is_deep(std::int64_t frame) const { return resolution(frame) < -26; }

Settings read_settings(const Setting& config) {
  if (config["location"].given()) {
    config["location"].refuse(
        "a location file is not a config; name it in a config's view.location");
  }
  config.keys({"seed", "view", "image", "sampling", "color", "zoom", "output"});
  Settings settings{.view = read_view(config["view"], config["zoom"])};
  settings.half_heights = read_half_heights(config["zoom"], settings.view);
  settings.output = read_output(config);
  settings.palette = read_palette(config["color"]);
  settings.seed = read_seed(config);

  const Setting sampling =
      config["sampling"].keys({"samples", "samples_per_launch", "continue_from"});
  if (const Setting launch = sampling["samples_per_launch"]; launch.given()) {
    settings.samples_per_launch = static_cast<int>(launch.integer(1, most_samples));
  }
  if (const Setting earlier = sampling["continue_from"]; earlier.given()) {
    settings.earlier = earlier.input_file();
    settings.earlier_samples = check_earlier(earlier, settings);
  }
  const Setting added = sampling["samples"].otherwise(1);
  settings.samples = settings.earlier_samples + static_cast<int>(added.integer(1, most_samples));
  if (settings.samples > most_samples) {
    added.refuse("with the earlier {}, that is over {}", settings.earlier_samples, most_samples);
  }
  settings.output.light = settings.output.light && settings.samples > 1;
  if (const Output& kept = settings.output;
      !kept.iterations && !kept.smooth && !kept.light && !kept.needs_rgb()) {
    config["output"]["arrays"].refuse("nothing would be kept; add an array, or give output.png");
  }
  if (const Output& output = settings.output; output.frames > 1 && !output.png.empty()) {
    const Path next = output.png_of(output.frames);
    if (std::error_code absent; std::filesystem::exists(next, absent)) {
      config["output"]["png"].refuse(
          "{} is from a longer zoom, and would run on from this one. Delete the old frames, or "
          "choose another name",
          next.string());
    }
  }
  return settings;
}

}  // namespace kiln::mandelbrot
