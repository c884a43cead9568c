#include "host/snake/edge.hpp"

#include <algorithm>
#include <cmath>

namespace kiln::snake {
namespace {

/// A sixth of the radius, for a disc.
int rim_width(const Polygon& polygon, const Sums& inside) {
  std::int64_t length = 0;
  for (std::size_t i = 0; i < polygon.size(); ++i) {
    length += Segment{polygon[i], polygon[(i + 1) % polygon.size()]}.bounds().longer_side();
  }
  return std::max(2, static_cast<int>(inside.count / (3 * length)));
}

}  // namespace

double edge_sharpness(const Canvas& canvas, const Object& object, const Sums& band,
                      const Law& law) {
  const auto step_in = [](auto moment, const Sums& a, const Sums& b) {
    return moment(a) - moment(b);
  };
  const bool by_spread =
      law.noise == Noise::gaussian && std::abs(step_in(deviation_of, object.inside, band)) >
                                          std::abs(step_in(mean_of, object.inside, band));
  const auto moment = by_spread ? deviation_of : mean_of;

  const int width = rim_width(object.polygon, object.inside);
  double steps = 0;
  double pixels = 0;
  for (const Point way : {Point{width, 0}, {-width, 0}, {0, width}, {0, -width}}) {
    const Region beyond =
        canvas.with_data(subtract(shifted(object.region, way.x, way.y), object.region));
    const Region within = canvas.with_data(shifted(beyond, -way.x, -way.y));
    if (within.empty()) continue;
    const auto weight = static_cast<double>(area_of(within));
    steps +=
        weight * step_in(moment, canvas.sums(within), canvas.sums(shifted(within, way.x, way.y)));
    pixels += weight;
  }
  return pixels > 0 ? steps / pixels / step_in(moment, object.inside, band) : 0;
}

}  // namespace kiln::snake
