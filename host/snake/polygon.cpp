#include "host/snake/polygon.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace kiln::snake {
namespace {

Segment edge(const Polygon& polygon, std::size_t i) {
  return {polygon[i], polygon[(i + 1) % polygon.size()]};
}

/// Calls `visit(i, j)` for each span i of `a` and j of `b` that overlap, if b is moved down by
/// `dy`.
template <class Visit>
void for_each_overlap(const Region& a, const Region& b, int dy, const Visit& visit) {
  for (std::size_t i = 0, j = 0; i < a.size() && j < b.size();) {
    if (a[i].y == b[j].y + dy && a[i].x0 < b[j].x1 && b[j].x0 < a[i].x1) visit(i, j);
    ++(std::pair(a[i].y, a[i].x1) < std::pair(b[j].y + dy, b[j].x1) ? i : j);
  }
}

}  // namespace

Polygon outline(const Bounds& box) {
  return {box.corner(0), box.corner(1), box.corner(2), box.corner(3)};
}

Bounds bounds_of(const Polygon& polygon) {
  Bounds bounds;
  for (const Point point : polygon) bounds = bounds.with(point);
  return bounds;
}

Polygon shifted(Polygon polygon, int x, int y) {
  for (Point& point : polygon) point = {point.x + x, point.y + y};
  return polygon;
}

bool is_simple(const Polygon& polygon) {
  for (std::size_t i = 0; i < polygon.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (polygon[i] == polygon[j] || clash(edge(polygon, i), edge(polygon, j))) return false;
    }
  }
  return polygon.size() >= 3;
}

bool is_clockwise(const Polygon& polygon) {
  std::int64_t twice_area = 0;
  for (std::size_t i = 0; i < polygon.size(); ++i) twice_area += edge(polygon, i).side({});
  return twice_area > 0;
}

Region rasterise(const Polygon& polygon) {
  std::vector<std::pair<int, int>> cuts;
  for (std::size_t i = 0; i < polygon.size(); ++i) {
    if (edge(polygon, i).bounds().height() == 0) continue;
    const RowCuts along(edge(polygon, i));
    for (int row = 0; row < along.rows; ++row) {
      cuts.emplace_back(along.first_row + row, along.column(row));
    }
  }
  std::ranges::stable_sort(cuts);
  std::vector<Span> spans;
  for (std::size_t i = 0; i < cuts.size(); i += 2) {
    spans.push_back({cuts[i].first, cuts[i].second, cuts[i + 1].second});
  }
  return unite(std::move(spans));
}

Region rasterise(const Bounds& box) {
  Region region;
  for (int y = box.y0; y < box.y1 && box.width() > 0; ++y) region.push_back({y, box.x0, box.x1});
  return region;
}

Region unite(std::vector<Span> spans) {
  if (!std::ranges::is_sorted(spans)) std::ranges::stable_sort(spans);
  Region region;
  for (const Span& span : spans) {
    if (span.x0 >= span.x1) continue;
    if (!region.empty() && region.back().y == span.y && span.x0 <= region.back().x1) {
      region.back().x1 = std::max(region.back().x1, span.x1);
    } else {
      region.push_back(span);
    }
  }
  return region;
}

Region unite(const Region& a, const Region& b) {
  std::vector<Span> spans(a.size() + b.size());
  std::ranges::merge(a, b, spans.begin());
  return unite(std::move(spans));
}

Region intersect(const Region& a, const Region& b) {
  Region both;
  for_each_overlap(a, b, 0, [&](std::size_t i, std::size_t j) {
    both.push_back({a[i].y, std::max(a[i].x0, b[j].x0), std::min(a[i].x1, b[j].x1)});
  });
  return both;
}

Region subtract(const Region& from, const Region& taken) {
  std::vector<Span> rest = from;
  for_each_overlap(from, taken, 0, [&](std::size_t i, std::size_t j) {
    rest.push_back({from[i].y, rest[i].x0, taken[j].x0});
    rest[i].x0 = taken[j].x1;
  });
  return unite(std::move(rest));
}

Region clipped(const Region& region, const Bounds& box) {
  Region inside;
  for (const Span& span : rows_of(region, box.y0, box.y1)) {
    const Span part{span.y, std::max(span.x0, box.x0), std::min(span.x1, box.x1)};
    if (part.x0 < part.x1) inside.push_back(part);
  }
  return inside;
}

Region shifted(Region region, int x, int y) {
  for (Span& span : region) span = {span.y + y, span.x0 + x, span.x1 + x};
  return region;
}

Region dilate(const Region& region, int by) {
  std::vector<Span> spans;
  for (const Span& span : region) spans.push_back({span.y, span.x0 - by, span.x1 + by});
  Region grown = unite(std::move(spans));
  // Each union doubles the rows that a pixel covers.
  for (int rows = 1; rows <= 2 * by; rows *= 2) {
    grown = unite(grown, shifted(grown, 0, std::min(rows, 2 * by + 1 - rows)));
  }
  return shifted(std::move(grown), 0, -by);
}

std::int64_t area_of(const Region& region) {
  std::int64_t area = 0;
  for (const Span& span : region) area += span.x1 - span.x0;
  return area;
}

Bounds bounds_of(const Region& region) {
  Bounds bounds;
  for (const Span& span : region)
    bounds = bounds.with({span.x0, span.y}).with({span.x1, span.y + 1});
  return bounds;
}

std::span<const Span> rows_of(const Region& region, int first, int end) {
  return {std::ranges::lower_bound(region, first, {}, &Span::y),
          std::ranges::lower_bound(region, end, {}, &Span::y)};
}

bool has_most_of_border(const Region& region, const Bounds& image) {
  int along = 0;
  for (const Span& span : region) {
    along += (span.x0 == image.x0 ? 1 : 0) + (span.x1 == image.x1 ? 1 : 0);
    if (span.y == image.y0) along += span.x1 - span.x0;
    if (span.y + 1 == image.y1) along += span.x1 - span.x0;
  }
  return along > image.width() + image.height();
}

std::vector<Region> thick_parts(const Region& region) {
  // The top left pixels of the 2 x 2 squares that fit.
  Region corners;
  for_each_overlap(region, region, -1, [&](std::size_t i, std::size_t j) {
    const Span both{region[i].y, std::max(region[i].x0, region[j].x0),
                    std::min(region[i].x1, region[j].x1) - 1};
    if (both.x0 < both.x1) corners.push_back(both);
  });

  std::vector<std::size_t> link(corners.size());
  std::iota(link.begin(), link.end(), 0);
  const auto root = [&](std::size_t i) {
    while (link[i] != i) i = link[i] = link[link[i]];
    return i;
  };
  for_each_overlap(corners, corners, -1, [&](std::size_t i, std::size_t j) {
    const std::size_t upper = root(i);
    link[root(j)] = upper;
  });

  std::map<std::size_t, std::vector<Span>> by_root;
  for (std::size_t i = 0; i < corners.size(); ++i) {
    const auto [y, x0, x1] = corners[i];
    auto& spans = by_root[root(i)];
    spans.insert(spans.end(), {{y, x0, x1 + 1}, {y + 1, x0, x1 + 1}});
  }
  std::vector<Region> parts;
  parts.reserve(by_root.size());
  for (auto& [unused, spans] : by_root) parts.push_back(unite(std::move(spans)));
  return parts;
}

}  // namespace kiln::snake
