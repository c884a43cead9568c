#include "host/mandelbrot/palette.hpp"

#include <charconv>
#include <map>

namespace kiln::mandelbrot {
namespace {

/// Viridis, magma, inferno and plasma are by Nathaniel Smith, Stéfan van der Walt and Eric Firing
/// (CC0), here at 17 stops each.
std::map<std::string, std::vector<std::uint32_t>> built_in_maps() {
  return {
      {"viridis",
       {0x440154, 0x48186a, 0x472d7b, 0x424086, 0x3b528b, 0x33638d, 0x2c728e, 0x26828e, 0x21918c,
        0x1fa088, 0x28ae80, 0x3fbc73, 0x5ec962, 0x84d44b, 0xaddc30, 0xd8e219, 0xfde725}},
      {"magma",
       {0x000004, 0x0a0822, 0x1d1147, 0x36106b, 0x51127c, 0x6a1c81, 0x832681, 0x9c2e7f, 0xb73779,
        0xd0416f, 0xe75263, 0xf56b5c, 0xfc8961, 0xfea772, 0xfec488, 0xfde2a3, 0xfcfdbf}},
      {"inferno",
       {0x000004, 0x0b0724, 0x210c4a, 0x3d0965, 0x57106e, 0x71196e, 0x8a226a, 0xa32c61, 0xbc3754,
        0xd24644, 0xe45a31, 0xf1731d, 0xf98e09, 0xfcac11, 0xf9cb35, 0xf2ea69, 0xfcffa4}},
      {"plasma",
       {0x0d0887, 0x310597, 0x4c02a1, 0x6600a7, 0x7e03a8, 0x9511a1, 0xaa2395, 0xbc3587, 0xcc4778,
        0xda5a6a, 0xe66c5c, 0xf0804e, 0xf89540, 0xfdac33, 0xfdc527, 0xf8df25, 0xf0f921}},
      {"ocean", {0x020824, 0x0b2f6e, 0x1f6fb8, 0x7cc0e6, 0xf4f7ee, 0xf7c552, 0xc8601a}},
      {"gray", {0x000000, 0xffffff}}};
}

Srgb split(std::uint32_t color) {
  return {static_cast<std::uint8_t>(color >> 16), static_cast<std::uint8_t>(color >> 8),
          static_cast<std::uint8_t>(color)};
}

Srgb read_color(const Setting& color) {
  if (color.is_list()) {
    std::uint32_t value = 0;
    for (const Setting& channel : color.items(3)) value = value << 8 | channel.integer(0, 255);
    return split(value);
  }
  const std::string text = color.is_text() ? color.text() : "";
  std::uint32_t value = 0;
  const char* end = text.data() + text.size();
  if (text.size() != 7 || text[0] != '#' || std::from_chars(&text[1], end, value, 16).ptr != end) {
    color.refuse("must be a colour such as \"#ff8000\" or [255, 128, 0]");
  }
  return split(value);
}

std::vector<Srgb> read_stops(const Setting& map) {
  std::vector<Srgb> stops;
  if (map.is_list()) {
    for (const Setting& stop : map.items()) stops.push_back(read_color(stop));
    if (stops.size() < 2 || stops.size() > Coloring::map_size) {
      map.refuse("a list must have 2 to {} colours", Coloring::map_size);
    }
    return stops;
  }
  const auto maps = built_in_maps();
  std::vector<std::string> names;
  names.reserve(maps.size());
  for (const auto& [name, colors] : maps) names.push_back(name);
  for (const std::uint32_t color : maps.at(map.choice(names))) stops.push_back(split(color));
  return stops;
}

/// The sRGB curve, from a code of 0 to 255 to a level of light.
double decode(double code) {
  const double value = code / 255;
  return (Light::levels - 1) *
         (value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4));
}

Light blend(const Srgb& from, const Srgb& to, double share) {
  Light light{};
  for (int i = 0; i < 3; ++i)
    light.channel[i] = std::lround(decode(std::lerp(from[i], to[i], share)));
  return light;
}

}  // namespace

std::vector<Light> Palette::map() const {
  std::vector<Light> map(Coloring::map_size);
  for (int i = 0; i < Coloring::map_size; ++i) {
    const double place = (i + 0.5) / Coloring::map_size * static_cast<double>(stops.size() - 1);
    const auto stop = static_cast<std::size_t>(place);
    map[i] = blend(stops[stop], stops[stop + 1], place - std::floor(place));
  }
  return map;
}

std::vector<std::uint8_t> Palette::srgb_table() {
  std::vector<std::uint8_t> table;
  for (int code = 0; code < 255; ++code) {
    table.resize(static_cast<std::size_t>(std::ceil(decode(code + 0.5))), code);
  }
  table.resize(Light::levels, 255);
  return table;
}

Light Palette::inside_light() const { return blend(inside, inside, 0); }

Palette read_palette(const Setting& color) {
  color.keys({"map", "scale", "smooth", "inside"});
  const Setting scale = color["scale"].otherwise(1.0);
  if (scale.positive() > 1000) scale.refuse("must be above 0, and at most 1000");
  return {.stops = read_stops(color["map"].otherwise("viridis")),
          .inside = read_color(color["inside"].otherwise("#000000")),
          .scale = static_cast<float>(scale.positive()),
          .smooth = color["smooth"].otherwise(true).flag()};
}

}  // namespace kiln::mandelbrot
