#include "host/snake/overlay.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "host/core/parallel.hpp"
#include "host/io/png_writer.hpp"

namespace kiln::snake {
namespace {

using Colour = std::array<std::uint8_t, 3>;

constexpr Colour object_colour{255, 60, 30};
constexpr Colour hole_colour{0, 220, 255};
constexpr Colour missing_colour{20, 30, 90};

/// Spreads the levels over the greys, without the extreme 0.5% at each end. Speckle is shown as
/// amplitude, as radar images are.
class GreyScale {
 public:
  explicit GreyScale(const Picture& picture) : roots_(picture.law().noise == Noise::gamma) {
    const LevelView& levels = picture.levels();
    const std::int64_t pixels = levels.bounds().pixels();
    std::vector<float> sample;
    for (std::int64_t i = 0; i < pixels; i += (pixels >> 15) | 1) {
      if (levels.at(i) != levels.missing) sample.push_back(shown(levels.at(i)));
    }
    if (sample.empty()) return;
    std::ranges::sort(sample);
    std::size_t cut = sample.size() / 200;
    if (sample[cut] == sample[sample.size() - 1 - cut]) cut = 0;
    black_ = sample[cut];
    scale_ = 255 / std::max(sample[sample.size() - 1 - cut] - black_, 1.0F);
  }

  Colour operator()(std::uint32_t level) const {
    const auto grey =
        static_cast<std::uint8_t>(std::clamp((shown(level) - black_) * scale_, 0.0F, 255.0F));
    return {grey, grey, grey};
  }

 private:
  float shown(std::uint32_t level) const {
    return roots_ ? std::sqrt(static_cast<float>(level)) : static_cast<float>(level);
  }

  bool roots_;
  float black_ = 0;
  float scale_ = 1;
};

/// The pixels of an object that lie within `width` of its outside.
Region rim_of(const Region& region, int width) {
  const Region outside = subtract(dilate(region, 1), region);
  return intersect(region, dilate(outside, width));
}

}  // namespace

void write_overlay(const Path& path, const Picture& picture, const std::vector<Object>& objects) {
  constexpr int strip_pixels = 1 << 24;
  const LevelView& levels = picture.levels();
  const GreyScale grey(picture);
  // Wide enough to be seen when the whole image is fitted to a screen.
  const int line_width = 1 + levels.bounds().longer_side() / 700;
  std::vector<Region> rims;
  rims.reserve(objects.size());
  for (const Object& object : objects) rims.push_back(rim_of(object.region, line_width));

  PngWriter png(path, {levels.width, levels.height, 3});
  const std::int64_t width = levels.width;
  const int rows = strip_pixels / levels.width;
  for (int first = 0; first < levels.height; first += rows) {
    const int end = std::min(first + rows, levels.height);
    LargeVector<Colour> strip((end - first) * width);
    parallel_for(std::ssize(strip), 1 << 18, [&](std::int64_t i, std::int64_t stop) {
      for (; i < stop; ++i) {
        const std::uint32_t level = levels.at(first * width + i);
        strip[i] = level == levels.missing ? missing_colour : grey(level);
      }
    });
    for (std::size_t i = 0; i < objects.size(); ++i) {
      for (const Span& span : rows_of(rims[i], first, end)) {
        std::fill_n(&strip[(span.y - first) * width + span.x0], span.x1 - span.x0,
                    objects[i].parent == 0 ? object_colour : hole_colour);
      }
    }
    png.write({strip[0].data(), 3 * strip.size()});
  }
}

}  // namespace kiln::snake
