#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "host/snake/polygon.hpp"

namespace kiln::snake::testing {

inline int between(std::mt19937& random, int least, int most) {
  return std::uniform_int_distribution(least, most)(random);
}

/// Simple and clockwise, and seldom star-shaped: each new vertex is put into any edge that allows
/// it.
inline Polygon random_polygon(std::mt19937& random, int width, int height) {
  const auto point = [&] { return Point{between(random, 0, width), between(random, 0, height)}; };
  Polygon polygon;
  while (!is_simple(polygon)) polygon = {point(), point(), point()};
  for (int tries = between(random, 0, 120); tries > 0; --tries) {
    Polygon larger = polygon;
    larger.insert(larger.begin() + between(random, 0, static_cast<int>(polygon.size())), point());
    if (is_simple(larger)) polygon = larger;
  }
  if (!is_clockwise(polygon)) std::ranges::reverse(polygon);
  return polygon;
}

/// The even-odd rule at a pixel's centre, in whole numbers.
inline bool holds_pixel(const Polygon& polygon, std::int64_t x, std::int64_t y) {
  bool inside = false;
  for (std::size_t i = 0; i < polygon.size(); ++i) {
    Point a = polygon[i];
    Point b = polygon[(i + 1) % polygon.size()];
    if (a.y > b.y) std::swap(a, b);
    if (y < a.y || y >= b.y) continue;
    inside ^= (2 * (x - a.x) + 1) * (b.y - a.y) >= (2 * (y - a.y) + 1) * (b.x - a.x);
  }
  return inside;
}

}  // namespace kiln::snake::testing
