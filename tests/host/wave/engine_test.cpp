#include "host/wave/engine.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "host/wave/points.hpp"
#include "host/wave/wavefield.hpp"
#include "support/catch.hpp"

namespace kiln::wave {
namespace {

/// Small, of any order and boundary, and of sizes that fit no tile.
Medium random_medium(std::mt19937& random) {
  const auto between = [&](int least, int most) {
    return std::uniform_int_distribution(least, most)(random);
  };
  const Grid grid{.nodes = {between(0, 2) == 0 ? between(1, 3) : between(4, 150), between(1, 40),
                            between(2, 70)},
                  .spacing = {10, 12.5, 8},
                  .order = 2 << between(0, 2),
                  .sponge = between(0, 2) == 0,
                  .width = between(4, 11),
                  .free_surface = between(0, 1) == 0};
  const auto [nx, ny, nz] = grid.nodes;
  Model model{
      LargeVector<float>(std::int64_t{nx} * ny * nz), {1, nx, std::int64_t{nx} * ny}, 1500, 3000};
  for (float& velocity : model.velocity) velocity = static_cast<float>(between(1500, 3000));
  return {grid, std::move(model)};
}

std::vector<GridPoint> random_points(const Grid& grid, std::mt19937& random) {
  std::vector<GridPoint> points(12);
  for (GridPoint& point : points) {
    Position position{};
    for (int axis = 0; axis < 3; ++axis) {
      position[axis] = std::uniform_real_distribution(0.0, 1.0)(random) * (grid.nodes[axis] - 1) *
                       grid.spacing[axis];
    }
    point = locate(grid, position);
  }
  return points;
}

/// Kicks the field at some points, steps it in `ranges` pieces of z, last first, and returns every
/// node.
std::vector<float> propagate(const Medium& medium, const Backend& backend,
                             const std::vector<GridPoint>& points, int ranges) {
  constexpr int steps = 40;
  const double time_step = 0.9 * medium.grid.stability_limit(medium.model.highest);
  const auto engine = make_engine(backend, medium.grid);
  Memory& memory = engine->memory();
  Wavefield field(*engine, medium, Storage(medium.grid, backend.gpu.has_value()), time_step, 15);

  const InjectionMatrix matrix = make_injection(medium, time_step, field.layout(), points);
  const Buffer<std::int64_t> nodes(memory, matrix.nodes);
  const Buffer<std::int64_t> first_tap(memory, matrix.first_tap);
  const Buffer<InjectionTap> taps(memory, matrix.taps);
  const Buffer<float> amplitudes(memory, std::vector<float>(points.size(), 1));
  engine->inject({nodes.size(), nodes.data(), first_tap.data(), taps.data()}, amplitudes.data(),
                 field.pressure());

  const int planes = medium.grid.padded_nodes()[2];
  for (int step = 0; step < steps; ++step) {
    for (int range = ranges; range > 0; --range)
      field.step_planes({planes * (range - 1) / ranges, planes * range / ranges});
    field.finish_step();
  }

  const SnapshotGrid all{medium.grid.padded_nodes()};
  const auto count = std::ssize(points);
  const Buffer<float> out(memory, all.size() + count);
  const Buffer<GridPoint> receivers(memory, points);
  engine->accumulate(all, 1, field.pressure(), field.layout(), out.data());
  engine->sample({receivers.data(), points.size()}, field.pressure(), field.layout(),
                 out.data() + all.size());
  std::vector<float> values(out.size());
  memory.download(values.data(), out.data(), out.bytes());
  return values;
}

void check_ranges(const Backend& backend) {
  std::mt19937 random(GENERATE(range(0, 12)));
  const Medium medium = random_medium(random);
  const auto points = random_points(medium.grid, random);
  const bool same = propagate(medium, backend, points, 1) == propagate(medium, backend, points, 5);
  CHECK(same);
}

}  // namespace

TEST_CASE("stepping in z ranges gives the same bits") { check_ranges({}); }

TEST_CASE("stepping in z ranges gives the same bits on the GPU", "[gpu]") {
  check_ranges({cuda::describe_device(0)});
}

TEST_CASE("the GPU agrees with the CPU at every node", "[gpu]") {
  std::mt19937 random(GENERATE(range(0, 40)));
  const Medium medium = random_medium(random);
  const auto points = random_points(medium.grid, random);
  const auto expected = propagate(medium, {}, points, 1);
  const auto actual = propagate(medium, {cuda::describe_device(0)}, points, 1);
  const auto size = [](float value) { return std::abs(value); };
  const float tolerance = 1e-4F * size(std::ranges::max(expected, {}, size));
  REQUIRE(tolerance > 0);
  CHECK(std::ranges::equal(expected, actual,
                           [&](float a, float b) { return std::abs(a - b) <= tolerance; }));
}

TEST_CASE("a point's weights interpolate a wave of five nodes, wherever it is in a cell") {
  const Grid grid{.nodes = {64, 1, 1}, .spacing = {10, 10, 10}, .width = 4};
  constexpr double wavenumber = 1.25;
  for (int tenths = 300; tenths <= 320; ++tenths) {
    const GridPoint point = locate(grid, {static_cast<double>(tenths), 0, 0});
    double value = 0;
    for (int i = 0; i < point_width; ++i)
      value += point.weights[0][i] * std::sin(wavenumber * (point.corner[0] + i - grid.width));
    CHECK(std::abs(value - std::sin(wavenumber * tenths / 10)) < 2e-3);
  }
}

}  // namespace kiln::wave
