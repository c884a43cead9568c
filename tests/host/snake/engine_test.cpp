#include "host/snake/engine.hpp"

#include "host/snake/cpu_team.hpp"
#include "scenes.hpp"
#include "support/catch.hpp"

namespace kiln::snake {
namespace {

using testing::between;

/// A noisy random polygon with missing pixels, and a snake for it that starts from another.
struct Scene {
  explicit Scene(int seed, int largest = 70) : random(seed) {
    const int width = between(random, largest / 10, largest);
    const int height = between(random, largest / 10, largest);
    const Polygon shape = testing::random_polygon(random, width, height);
    for (int i = 0; i < width * height; ++i) {
      const int step = testing::holds_pixel(shape, i % width, i / width) ? 20000 : 0;
      levels.push_back(between(random, 0, 20) == 0 ? no_level : step + between(random, 0, 45535));
    }
    fit = {.levels = {levels.data(), width, height},
           .options = {.law = {static_cast<Noise>(seed % 4)}, .longest = 16, .dispersion = 1},
           .polygon = testing::random_polygon(random, width, height)};
    if (fit.options.law.noise == Noise::poisson) fit.options.law.level_size = 1e-4;
  }

  Sums sums_in(const Polygon& polygon) const {
    Sums sums;
    for (int i = 0; i < std::ssize(levels); ++i) {
      const std::uint64_t level = levels[i];
      if (level == no_level ||
          !testing::holds_pixel(polygon, i % fit.levels.width, i / fit.levels.width))
        continue;
      sums = sums + Sums{1, level, fit.options.law.is_gaussian() ? level * level : 0};
    }
    return sums;
  }

  std::mt19937 random;
  std::vector<std::uint32_t> levels;
  Fit fit;
};

bool same(const Sums& a, const Sums& b) {
  return a.count == b.count && a.values == b.values && a.squares == b.squares;
}

void check_fits(Engine& engine, int count, int largest) {
  std::vector<Scene> scenes;
  std::vector<Fit> fits;
  scenes.reserve(count);
  fits.reserve(count);
  for (int seed = 0; seed < count; ++seed) fits.push_back(scenes.emplace_back(seed, largest).fit);
  engine.run(fits);
  int fitted = 0;
  for (int seed = 0; seed < count; ++seed) {
    CAPTURE(seed);
    const Fit& fit = fits[seed];
    CHECK(same(fit.summary.whole, scenes[seed].sums_in(outline(fit.levels.bounds()))));
    if (fit.polygon.empty()) continue;
    ++fitted;
    CHECK(is_simple(fit.polygon));
    CHECK(is_clockwise(fit.polygon));
    CHECK(fit.levels.bounds().holds(bounds_of(fit.polygon)));
    CHECK(same(fit.summary.inside, scenes[seed].sums_in(fit.polygon)));
  }
  CHECK(fitted > 0.9 * count);
}

}  // namespace

TEST_CASE("contour sums equal the rasterised sums, and no phase of moves loses or crosses") {
  const Scene scene(GENERATE(range(0, 300)));
  const Fit& fit = scene.fit;
  std::size_t used = 0;
  lay_out_task(fit, nullptr, used);
  std::vector<std::byte> arena(std::exchange(used, 0));
  const FitTask task = lay_out_task(fit, arena.data(), used);
  for (int y = 0; y < fit.levels.height; ++y) {
    RowSum sum;
    for (int x = 0; x < fit.levels.width; ++x) {
      sum =
          sum + RowSum::of(scene.levels[y * fit.levels.width + x], no_level, task.prefix.squares());
      task.prefix.set(x + 1, y, sum);
    }
  }
  Polygon polygon = fit.polygon;
  for (std::size_t i = 0; i < polygon.size(); ++i) task.space.nodes[i].at = polygon[i];

  CpuTeam team;
  const Criterion criterion(fit.options.law, scene.sums_in(outline(task.cells.image)));
  Editor editor(team, task.prefix, task.cells.image, criterion, task.space,
                task.options.start_nodes);
  REQUIRE(same(editor.inside, scene.sums_in(polygon)));
  editor.wake_all(8);
  for (int phase = 0; phase < 20; ++phase) {
    const double before = editor.gain;
    editor.run(Phase<EditKind::move>{phase % 2, 8});
    for (std::size_t i = 0; i < polygon.size(); ++i) polygon[i] = editor.contour.nodes[i].at;
    REQUIRE(editor.gain >= before);
    REQUIRE(is_simple(polygon));
  }
  CHECK(same(editor.inside, scene.sums_in(polygon)));
}

TEST_CASE("a fitted polygon is simple, and has the sums of its pixels") {
  check_fits(*make_cpu_engine(), 200, 70);
}

TEST_CASE("a polygon fitted on the GPU is simple, and has the sums of its pixels", "[gpu]") {
  const auto engine = make_engine({cuda::describe_device(0)}, 256 << 20, 0);
  check_fits(*engine, 200, 70);
  check_fits(*engine, 2, 900);
}

TEST_CASE("the snake's logarithm is the library's") {
  for (int i = -3000; i <= 3000; ++i) {
    const double x = std::pow(1.0137, i);
    CHECK(std::abs(same_log(x) - std::log(x)) <= 1e-15 * std::abs(std::log(x)));
  }
}

}  // namespace kiln::snake
