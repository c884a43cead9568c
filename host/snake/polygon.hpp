#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cuda/maths/snake_geometry.hpp"

namespace kiln::snake {

using Polygon = std::vector<Point>;

Polygon outline(const Bounds& box);
Bounds bounds_of(const Polygon& polygon);
Polygon shifted(Polygon polygon, int x, int y);
bool is_simple(const Polygon& polygon);
bool is_clockwise(const Polygon& polygon);

/// The pixels from x0 to below x1 of one row.
struct Span {
  int y;
  int x0;
  int x1;

  auto operator<=>(const Span&) const = default;
};

/// A set of pixels: spans in order, which neither overlap nor touch.
using Region = std::vector<Span>;

/// The pixels whose centres are inside.
Region rasterise(const Polygon& polygon);
Region rasterise(const Bounds& box);
/// Puts any spans in order, and joins them.
Region unite(std::vector<Span> spans);
Region unite(const Region& a, const Region& b);
Region intersect(const Region& a, const Region& b);
Region subtract(const Region& from, const Region& taken);
Region clipped(const Region& region, const Bounds& box);
Region shifted(Region region, int x, int y);
/// With every pixel that is within that many rows and columns of it.
Region dilate(const Region& region, int by);

std::int64_t area_of(const Region& region);
Bounds bounds_of(const Region& region);
std::span<const Span> rows_of(const Region& region, int first, int end);

/// Whether the region holds more than half of the image's border.
bool has_most_of_border(const Region& region, const Bounds& image);

/// The parts that remain when corridors under 2 pixels wide are cut.
std::vector<Region> thick_parts(const Region& region);

}  // namespace kiln::snake
