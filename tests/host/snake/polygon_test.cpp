#include "host/snake/polygon.hpp"

#include <set>

#include "scenes.hpp"
#include "support/catch.hpp"

namespace kiln::snake {
namespace {

using Pixels = std::set<std::pair<int, int>>;

Pixels pixels_of(const Region& region) {
  Pixels pixels;
  for (const Span& span : region) {
    for (int x = span.x0; x < span.x1; ++x) pixels.emplace(x, span.y);
  }
  return pixels;
}

}  // namespace

TEST_CASE("regions combine as their pixels do") {
  constexpr int side = 24;
  std::mt19937 random(GENERATE(range(0, 100)));
  const Polygon a = testing::random_polygon(random, side, side);
  const Polygon b = testing::random_polygon(random, side, side);
  const auto where = [&](bool (*rule)(bool, bool)) {
    Pixels pixels;
    for (int i = 0; i < side * side; ++i) {
      const int x = i % side;
      const int y = i / side;
      if (rule(testing::holds_pixel(a, x, y), testing::holds_pixel(b, x, y))) pixels.emplace(x, y);
    }
    return pixels;
  };
  const Region first = rasterise(a);
  const Region second = rasterise(b);
  CHECK((pixels_of(unite(first, second)) == where([](bool p, bool q) { return p || q; })));
  CHECK((pixels_of(intersect(first, second)) == where([](bool p, bool q) { return p && q; })));
  CHECK((pixels_of(subtract(first, second)) == where([](bool p, bool q) { return p && !q; })));

  const int by = testing::between(random, 1, 6);
  std::vector<Span> squares;
  for (const auto& [x, y] : pixels_of(first)) {
    for (int row = y - by; row <= y + by; ++row) squares.push_back({row, x - by, x + by + 1});
  }
  CHECK((dilate(first, by) == unite(squares)));
}

TEST_CASE("row cuts are exact along the longest segments") {
  std::mt19937 random(GENERATE(range(0, 40)));
  const Polygon triangle{{testing::between(random, 0, 9), 0},
                         {max_side, testing::between(random, 1, max_side)},
                         {testing::between(random, 0, 30000), max_side}};
  const auto is_exact = [&](const Span& span) {
    const auto holds = [&](int x) { return testing::holds_pixel(triangle, x, span.y); };
    return !holds(span.x0 - 1) && holds(span.x0) && holds(span.x1 - 1) && !holds(span.x1);
  };
  CHECK(std::ranges::all_of(rasterise(triangle), is_exact));
}

TEST_CASE("a polygon that crosses, touches or retraces itself is not simple") {
  CHECK(is_simple({{0, 0}, {2, 0}, {4, 0}, {4, 4}}));
  CHECK_FALSE(is_simple({{0, 0}, {4, 4}, {4, 0}, {0, 4}}));
  CHECK_FALSE(is_simple({{0, 0}, {4, 0}, {4, 4}, {2, 0}, {0, 4}}));
  CHECK_FALSE(is_simple({{0, 0}, {4, 0}, {2, 0}, {2, 4}}));
}

}  // namespace kiln::snake
