#include "host/snake/canvas.hpp"

#include <algorithm>

#include "host/core/parallel.hpp"

namespace kiln::snake {
namespace {

constexpr std::int64_t grain = 1 << 20;

}  // namespace

Sums sums_in(const LevelView& levels, const Region& region) {
  Sums sums;
  for (const Span& span : region) {
    for (int x = span.x0; x < span.x1; ++x) {
      const std::uint64_t level = levels.at(std::int64_t{span.y} * levels.width + x);
      if (level != levels.missing) sums = sums + Sums{1, level, level * level};
    }
  }
  return sums;
}

Canvas::Canvas(const LevelView& image) : box_(image.bounds()), levels_(box_.pixels()) {
  parallel_for(box_.pixels(), grain, [&](std::int64_t i, std::int64_t end) {
    for (; i < end; ++i) levels_[i] = image.at(i) == image.missing ? no_level : image.at(i);
  });
}

Canvas::Canvas(const Canvas& from, const Bounds& box) : box_(box), levels_(box.pixels()) {
  parallel_for(box.height(), grain / box.width(), [&](std::int64_t begin, std::int64_t end) {
    for (int y = box.y0 + static_cast<int>(begin); y < box.y0 + end; ++y) {
      std::copy_n(&from.levels_[from.index(box.x0, y)], box.width(), &levels_[index(box.x0, y)]);
    }
  });
}

Region Canvas::with_data(const Region& region) const {
  Region valid;
  for (const Span& span : in_view(region)) {
    for_each_valid_run(view(), span, [&](const Span& run) { valid.push_back(run); });
  }
  return shifted(std::move(valid), box_.x0, box_.y0);
}

void Canvas::erase(const Region& region) {
  for (const Span& span : clipped(region, box_)) {
    std::fill_n(&levels_[index(span.x0, span.y)], span.x1 - span.x0, no_level);
  }
}

}  // namespace kiln::snake
