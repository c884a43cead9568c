#include "host/snake/growth.hpp"

#include <algorithm>

namespace kiln::snake {
namespace {

constexpr int most_fits = 24;
/// Smaller parts are ragged ends, and not objects or holes.
constexpr std::int64_t least_part_pixels = 12;

int band_width(const Bounds& box) { return std::max(8, (box.width() + box.height()) / 6); }

}  // namespace

std::vector<Region> large_parts(const Region& region) {
  auto parts = thick_parts(region);
  std::erase_if(parts, [](const Region& part) { return area_of(part) < least_part_pixels; });
  return parts;
}

Growth::Growth(Polygon start, std::int64_t most_pixels)
    : most_pixels_(most_pixels), seed_(rasterise(start)), object_{std::move(start)} {}

Bounds Growth::next_window(const Canvas& canvas) const {
  const Bounds box = bounds_of(object_.polygon);
  return box.grown(band_width(box)).within(canvas.box());
}

Fit Growth::next_fit(const Canvas& canvas, FitOptions options) {
  window_ = std::make_unique<Canvas>(canvas, next_window(canvas));
  Canvas& window = *window_;
  window.erase(hidden_);
  options.longest = first_segment_length(bounds_of(object_.polygon));
  return {window.view(), options, shifted(object_.polygon, -window.box().x0, -window.box().y0)};
}

void Growth::take(const Fit& fit, const Canvas& canvas, const Region& taken) {
  const Bounds window = window_->box();
  done_ = fit.polygon.empty() || ++fits_ == most_fits;
  object_ = make_object(fit);
  object_.polygon = shifted(std::move(object_.polygon), window.x0, window.y0);
  object_.region = shifted(std::move(object_.region), window.x0, window.y0);
  outside_ = fit.summary.whole - object_.inside;
  window_.reset();
  done_ = done_ || object_.region.empty() || bounds_of(object_.region).pixels() > most_pixels_;
  if (done_ || cut_corridors(taken)) return;

  // It has settled if the window is neither too tight nor far too wide.
  const Bounds box = bounds_of(object_.polygon);
  const int band = band_width(box);
  done_ =
      window.holds(box.grown(band / 2).within(canvas.box())) && box.grown(3 * band).holds(window);
}

/// If there are any, the snake starts again from a box around the part that has most of the seed.
bool Growth::cut_corridors(const Region& taken) {
  const Bounds box = bounds_of(object_.polygon);
  const auto near = rows_of(taken, box.y0, box.y1);
  auto parts = large_parts(subtract(subtract(object_.region, {near.begin(), near.end()}), hidden_));
  if (parts.empty()) return false;
  const auto own = std::ranges::max_element(parts, {}, [&](const Region& part) {
    return std::pair(area_of(intersect(part, seed_)), area_of(part));
  });
  const Bounds own_box = bounds_of(*own);
  parts.erase(own);

  const Bounds frame = box.grown(2);
  for (Region& gap : large_parts(subtract(rasterise(frame), object_.region))) {
    if (gap.front().y > frame.y0) parts.push_back(std::move(gap));
  }
  if (parts.empty()) return false;
  for (const Region& part : parts) hidden_ = unite(hidden_, dilate(part, 1));
  object_.polygon = outline(own_box);
  return true;
}

}  // namespace kiln::snake
