#include "host/snake/labels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "host/core/parallel.hpp"
#include "host/io/deflate_runs.hpp"
#include "host/snake/canvas.hpp"

namespace kiln::snake {
namespace {

int strip_rows(const Bounds& image) {
  constexpr int strip_pixels = 1 << 18;
  return std::min(divide_up(strip_pixels, image.width()), image.height());
}

/// The pixels that are each object's own, with the missing ones.
std::vector<Region> own_regions(const std::vector<Object>& objects) {
  std::vector<Region> own;
  for (const Object& object : objects) {
    own.push_back(object.region);
    if (object.parent > 0) own[object.parent - 1] = subtract(own[object.parent - 1], object.region);
  }
  return own;
}

template <class Sample>
Statistics measure(const Sample* values, const Span& run) {
  const int count = run.x1 - run.x0;
  // About the first value, so that a large mean cancels nothing.
  const double origin = values[0];
  double sum = 0;
  double squares = 0;
#pragma omp simd reduction(+ : sum, squares)
  for (int i = 0; i < count; ++i) {
    sum += values[i] - origin;
    squares += (values[i] - origin) * (values[i] - origin);
  }
  return {count, 0.5 * count * (run.x0 + run.x1), count * (run.y + 0.5), origin + sum / count,
          std::max(squares - sum * sum / count, 0.0)};
}

struct Strip {
  std::vector<std::pair<std::size_t, Statistics>> statistics;
  std::vector<std::byte> chunk;
};

template <class Label>
Strip label_strip(const Picture& picture, const std::vector<Region>& regions, int first_row,
                  int rows, bool keep_labels) {
  const std::int64_t width = picture.levels().width;
  std::vector<Label> labels(keep_labels ? rows * width : 0);
  Strip strip;
  for (std::size_t i = 0; i < regions.size(); ++i) {
    Statistics statistics;
    const auto take = [&](const Span& run) {
      const auto measure_run = [&](const auto& all) {
        return measure(&all[run.y * width + run.x0], run);
      };
      statistics.add(std::visit(measure_run, picture.intensities()));
      if (keep_labels) {
        std::fill_n(&labels[(run.y - first_row) * width + run.x0], run.x1 - run.x0, i + 1);
      }
    };
    for (const Span& span : rows_of(regions[i], first_row, first_row + rows)) {
      for_each_valid_run(picture.levels(), span, take);
    }
    if (statistics.area > 0) strip.statistics.emplace_back(i, statistics);
  }
  if (keep_labels) strip.chunk = deflate_runs(std::as_bytes(std::span(labels)), sizeof(Label));
  return strip;
}

}  // namespace

// Chan, Golub and LeVeque's update.
void Statistics::add(const Statistics& other) {
  const double share = static_cast<double>(other.area) / static_cast<double>(area + other.area);
  const double step = other.mean - mean;
  scatter += other.scatter + step * step * static_cast<double>(area) * share;
  mean += step * share;
  area += other.area;
  x_sum += other.x_sum;
  y_sum += other.y_sum;
}

ElementType label_type(const Method& method) {
  const bool bytes = method.objects <= std::numeric_limits<std::uint8_t>::max();
  return bytes ? ElementType::uint8 : ElementType::int32;
}

ItemArray label_array(std::int64_t image, const Bounds& size, const Method& method) {
  return {.path = fmt::format("/labels/{}/label", image),
          .type = label_type(method),
          .axes = {"y", "x"},
          .shape = {size.height(), size.width()},
          .chunk_rows = strip_rows(size),
          .bare_axes = 2};
}

Labelling label_pixels(const Picture& picture, const std::vector<Object>& objects,
                       const ItemArray* array) {
  const Bounds image = picture.levels().bounds();
  const int rows = strip_rows(image);
  const auto regions = own_regions(objects);
  const auto label = array != nullptr && array->type == ElementType::int32
                         ? label_strip<std::int32_t>
                         : label_strip<std::uint8_t>;
  std::vector<Strip> strips(divide_up(image.height(), rows));
  parallel_for(std::ssize(strips), 1, [&](std::int64_t i, std::int64_t) {
    strips[i] = label(picture, regions, static_cast<int>(i) * rows, rows, array != nullptr);
  });

  Labelling labelling{std::vector<Statistics>(objects.size())};
  for (Strip& strip : strips) {
    for (const auto& [object, statistics] : strip.statistics)
      labelling.statistics[object].add(statistics);
    if (array != nullptr) labelling.chunks.push_back(std::move(strip.chunk));
  }
  return labelling;
}

}  // namespace kiln::snake
