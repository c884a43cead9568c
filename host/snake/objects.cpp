#include "host/snake/objects.hpp"

#include <bit>
#include <tuple>

#include "host/snake/canvas.hpp"

namespace kiln::snake {
namespace {

/// Of the pixels, but of no fewer than a small image has: chance finds gains there too.
double log_size(const Bounds& image) {
  return same_log(static_cast<double>(std::max<std::int64_t>(image.pixels(), 256)));
}

/// Whether a region fills its box but for a thin frame's worth of pixels.
bool is_nearly_box(const Region& region) {
  const Bounds box = bounds_of(region);
  return !region.empty() && box.pixels() - area_of(region) <= 16 * (box.width() + box.height());
}

/// Starts from the box around a region with these sums, and draws its sides in while that gains.
Object fit_box(const Fit& fit, const Region& region, Sums inside) {
  const Criterion criterion(fit.options.law, fit.summary.whole);
  Bounds box = bounds_of(region);
  inside = inside + sums_in(fit.levels, subtract(rasterise(box), region));
  for (int side = 0, settled = 0; settled < 4; side = (side + 1) % 4) {
    Bounds line = box;
    Bounds rest = box;
    if (side == 0) line.x1 = ++rest.x0;
    if (side == 1) line.y1 = ++rest.y0;
    if (side == 2) line.x0 = --rest.x1;
    if (side == 3) line.y0 = --rest.y1;
    const Sums left = inside - sums_in(fit.levels, rasterise(line));
    const bool gains = criterion.gain(left) > criterion.gain(inside);
    if (gains) std::tie(box, inside) = std::pair(rest, left);
    settled = gains ? 0 : settled + 1;
  }
  return {outline(box), rasterise(box), criterion.gain(inside), inside};
}

}  // namespace

Object make_object(const Fit& fit) {
  Object found{fit.polygon, rasterise(fit.polygon), fit.summary.gain, fit.summary.inside};
  if (!is_nearly_box(found.region)) return found;
  Object box = fit_box(fit, found.region, found.inside);
  return box.gain >= found.gain ? box : found;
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
    return make_object(fit);
  };
  auto object = run();
  Findings findings{.dispersion = fit.summary.dispersion,
                    .valid_pixels = static_cast<std::int64_t>(fit.summary.whole.count)};
  if (!object) return findings;

  // The object may be a box on the other side, with a strip beside it too thin for the snake.
  if (const Region rest = subtract(rasterise(image), object->region); is_nearly_box(rest)) {
    Object box = fit_box(fit, rest, fit.summary.whole - object->inside);
    if (box.gain > object->gain && !has_most_of_border(box.region, image)) object = std::move(box);
  }

  // A snake that has grown over most of the border has found the background.
  if (method.polarity == Polarity::either && has_most_of_border(object->region, image)) {
    const Polarity taken = Criterion(picture.law(), fit.summary.whole).polarity(fit.summary.inside);
    fit.options.law.polarity = taken == Polarity::bright ? Polarity::dark : Polarity::bright;
    fit.polygon.clear();
    auto other = run();
    if (other && !has_most_of_border(other->region, image)) object = std::move(other);
  }
  findings.objects.push_back(std::move(*object));
  return findings;
}

}  // namespace kiln::snake
