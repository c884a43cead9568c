#include "host/snake/objects.hpp"

#include <bit>
#include <cmath>

namespace kiln::snake {
namespace {

/// Of the pixels, but of no fewer than a small image has: chance finds gains there too.
double log_size(const Bounds& image) {
  return same_log(static_cast<double>(std::max<std::int64_t>(image.pixels(), 256)));
}

}  // namespace

Object make_object(const Polygon& polygon, double gain) {
  Region region = rasterise(polygon);
  const Bounds box = bounds_of(region);
  const bool is_box = area_of(region) == box.pixels();
  return {is_box ? outline(box) : polygon, std::move(region), gain};
}

Thresholds::Thresholds(const Method& method, const Bounds& image)
    : object(method.min_gain.value_or(4 * log_size(image))),
      node(method.node_gain.value_or(0.75 * log_size(image))) {}

int first_segment_length(const Bounds& size) {
  return static_cast<int>(std::bit_floor(std::max(size.longer_side() / 2U, 8U)));
}

Findings find_one_object(const Picture& picture, const Method& method, Engine& engine) {
  const Bounds image = picture.levels().bounds();
  const Thresholds thresholds(method, image);
  Fit fit{.levels = picture.levels(),
          .options = {.law = picture.law(),
                      .longest = first_segment_length(image),
                      .node_price = thresholds.node,
                      .dispersion = method.dispersion.value_or(0)},
          .polygon = method.initial};
  const auto run = [&]() -> std::optional<Object> {
    engine.run({&fit, 1});
    const FitSummary& found = fit.summary;
    if (found.nodes == 0 || found.gain <= thresholds.object * found.dispersion) return {};
    return make_object(fit.polygon, found.gain);
  };
  auto object = run();
  if (!object) return {.dispersion = fit.summary.dispersion};

  // A snake that has grown over most of the border has found the background.
  if (method.polarity == Polarity::either && has_most_of_border(object->region, image)) {
    const Polarity taken = Criterion(picture.law(), fit.summary.whole).polarity(fit.summary.inside);
    fit.options.law.polarity = taken == Polarity::bright ? Polarity::dark : Polarity::bright;
    fit.polygon.clear();
    auto other = run();
    if (other && !has_most_of_border(other->region, image)) object = std::move(other);
  }
  return {{std::move(*object)}, fit.summary.dispersion};
}

}  // namespace kiln::snake
