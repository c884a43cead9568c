#include "host/snake/edge.hpp"

#include <algorithm>
#include <cmath>

namespace kiln::snake {
namespace {

struct Moments {
  explicit Moments(const Sums& sums)
      : mean(static_cast<double>(sums.values) / static_cast<double>(sums.count)),
        deviation(std::sqrt(std::max(
            static_cast<double>(sums.squares) / static_cast<double>(sums.count) - mean * mean,
            0.0))) {}

  double mean;
  double deviation;
};

/// A sixth of the radius, for a disc.
int rim_width(const Polygon& polygon, const Sums& inside) {
  std::int64_t length = 0;
  for (std::size_t i = 0; i < polygon.size(); ++i) {
    length += Segment{polygon[i], polygon[(i + 1) % polygon.size()]}.bounds().longer_side();
  }
  return std::max(2, static_cast<int>(inside.count / (3 * length)));
}

}  // namespace

double edge_sharpness(const Canvas& canvas, const Object& object, const FitSummary& fit,
                      const Law& law) {
  const Moments inside(fit.inside);
  const Moments outside(fit.whole - fit.inside);
  const bool by_spread =
      law.noise == Noise::gaussian &&
      std::abs(inside.deviation - outside.deviation) > std::abs(inside.mean - outside.mean);
  const auto contrast = [&](const Moments& a, const Moments& b) {
    return by_spread ? a.deviation - b.deviation : a.mean - b.mean;
  };

  const int width = rim_width(object.polygon, fit.inside);
  double steps = 0;
  double pixels = 0;
  for (const Point way : {Point{width, 0}, {-width, 0}, {0, width}, {0, -width}}) {
    const Region beyond =
        canvas.with_data(subtract(shifted(object.region, way.x, way.y), object.region));
    const Region within = canvas.with_data(shifted(beyond, -way.x, -way.y));
    if (within.empty()) continue;
    const auto weight = static_cast<double>(area_of(within));
    steps += weight * contrast(Moments(canvas.sums(within)),
                               Moments(canvas.sums(shifted(within, way.x, way.y))));
    pixels += weight;
  }
  return pixels > 0 ? steps / pixels / contrast(inside, outside) : 0;
}

}  // namespace kiln::snake
