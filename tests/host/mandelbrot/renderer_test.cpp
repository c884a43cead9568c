// Random views against direct iteration in MPFR.

#include "host/mandelbrot/renderer.hpp"

#include <random>

#include "host/core/config.hpp"
#include "host/core/parallel.hpp"
#include "host/mandelbrot/exact.hpp"
#include "host/mandelbrot/exposure.hpp"
#include "support/catch.hpp"

namespace kiln::mandelbrot {
namespace {

constexpr int width = 75;
constexpr int height = 50;

struct Place {
  std::array<std::string, 2> center;
  int depth;  ///< The half-height is 10^-depth.
  int limit;

  mpfr_prec_t bits() const { return 128 + 4 * depth; }

  /// From the centre to a point that far right of and below the image's corner, in pixels.
  Extended offset(double right, double down) const {
    return BigFloat(fmt::format("1e{}", -depth)).to_extended() *
           extended((2.0 / height) * Complex{right - width / 2.0, height / 2.0 - down});
  }

  int exact_count(int pixel, int steps, const Complex& shift = {0, 0}) const {
    const int row = pixel / width;
    ExactPoint point(center, bits());
    point.move(offset(pixel % width + 0.5 + shift.re, row + 0.5 + shift.im));
    return point.iterate(steps).count;
  }

  bool is_stable(int pixel) const {
    // Past the limit too, which would make any two slow orbits look alike.
    const int steps = 4 * limit;
    const int count = exact_count(pixel, steps);
    constexpr std::array<Complex, 4> shifts{{{1, 0}, {-1, 0}, {0, 1}, {0, -1}}};
    return std::ranges::all_of(shifts, [&](const Complex& shift) {
      return exact_count(pixel, steps, 1e-6 * shift) == count;
    });
  }
};

struct Picture {
  std::vector<int> counts = std::vector<int>(width * height);
  int proven_tiles = 0;
};

Picture draw(const Place& place, const Backend& backend, bool with_survey = true) {
  const Config config(fmt::format("view = {{ center = ['{}', '{}'], half_height = 1e{} }}\n"
                                  "image = {{ width = {}, height = {} }}",
                                  place.center[0], place.center[1], -place.depth, width, height),
                      "job.toml");
  const Settings settings = read_settings(config.root());
  Renderer renderer(settings, backend);
  const Scene scene =
      renderer.scene(0, settings.band(0), 1, place.limit, INFINITY).value_or(Scene{});
  Engine& engine = renderer.engine();
  if (with_survey) {
    for (Exposure exposure; !exposure.done();)
      exposure.advance(engine, scene, renderer.film().canvas());
  } else {
    engine.sample(scene, renderer.film().canvas(), {0, scene.raster.tiles()}, {0, 1});
  }
  Picture picture;
  std::vector<std::uint8_t> inside(scene.raster.tiles());
  engine.memory().download(picture.counts.data(), renderer.film().canvas().iterations,
                           sizeof(int) * picture.counts.size());
  engine.memory().download(inside.data(), scene.tile_inside, inside.size());
  picture.proven_tiles = static_cast<int>(std::ranges::count(inside, 1));
  return picture;
}

/// Some pixels are exact unless a millionth of a pixel changes them, and all are the same without
/// proofs of the interior, and on the CPU.
Picture check(const Place& place, const Backend& backend, std::mt19937& random) {
  CAPTURE(place.center[0], place.center[1], place.depth, place.limit);
  Picture picture = draw(place, backend);
  CHECK(picture.counts == draw(place, {}, false).counts);
  constexpr int trials = 24;
  struct Trial {
    int pixel;
    int exact;
    bool excused;
  };
  std::array<Trial, trials> tried{};
  for (Trial& trial : tried) trial.pixel = static_cast<int>(random() % picture.counts.size());
  parallel_for(trials, 1, [&](std::int64_t i, std::int64_t /*end*/) {
    Trial& trial = tried.at(i);
    trial.exact = place.exact_count(trial.pixel, place.limit);
    trial.excused = picture.counts[trial.pixel] != trial.exact && !place.is_stable(trial.pixel);
  });
  int matches = 0;
  for (const Trial& trial : tried) {
    const bool match = picture.counts[trial.pixel] == trial.exact;
    CAPTURE(trial.pixel, trial.exact, picture.counts[trial.pixel]);
    CHECK((match || trial.excused));
    matches += match ? 1 : 0;
  }
  CHECK(matches > trials / 2);
  return picture;
}

/// Zooms in, each time on one of the slower pixels.
void check_descent(const Backend& backend) {
  std::mt19937 random(GENERATE(range(0, 4)));
  Place place{{"-0.75", "0"}, 0, 500};
  for (; place.depth <= 22; ++place.depth) {
    const Picture picture = check(place, backend, random);
    std::vector<int> slowest = picture.counts;
    std::ranges::sort(slowest, std::greater());
    const int count = slowest[5 + random() % 60];
    REQUIRE(count > slowest.back());
    const auto [row, column] = std::div(
        static_cast<int>(std::ranges::find(picture.counts, count) - picture.counts.begin()), width);
    ExactPoint center(place.center, place.bits());
    center.move(place.offset(column + 0.5, row + 0.5));
    place.center = center.place();
    place.limit = count + 1000;
  }
}

/// A minibrot about 10^-distance from c = i, by Newton's method, and off the centre of the view.
Place find_minibrot(int distance, std::mt19937& random) {
  std::uniform_real_distribution<double> uniform(0, 1);
  const Place near{{"0", "1"}, distance, 0};
  ExactPoint nucleus(near.center, 3 * near.bits());
  nucleus.move(near.offset(width * uniform(random), height * uniform(random)));
  const int period = nucleus.iterate(1 << 20, 2).count;
  ExactPoint::Ending ending;
  for (int round = 0; round < 40 + distance / 5; ++round) {
    ending = nucleus.iterate(period);
    nucleus.move(Extended{} - ending.z / ending.dc);
  }
  const auto depth = static_cast<int>(log2_modulus(ending.dz * ending.dc) * std::log10(2) + 0.9);
  const bool converged = at_most(ending.z * ending.dz, extended({1e-3, 0})) && depth >= distance;
  if (!converged) return find_minibrot(distance, random);
  Place place{{}, depth, 40 * period};
  nucleus.move(place.offset(width * uniform(random), height * uniform(random)));
  place.center = nucleus.place();
  return place;
}

void check_minibrots(const Backend& backend) {
  std::mt19937 random(1);
  int proven_tiles = 0;  // In views that show the boundary too.
  // Their sizes are the squares of these, on both sides of each change of number type.
  for (const int distance : {1, 2, 3, 4, 7, 12, 19, 29, 31, 60, 135, 152, 156, 200, 310}) {
    const Picture picture = check(find_minibrot(distance, random), backend, random);
    if (std::ranges::max(picture.counts) > 0) proven_tiles += picture.proven_tiles;
  }
  CHECK(proven_tiles > 10);
}

}  // namespace

TEST_CASE("a batch that coasts gives the bits of single steps") {
  Reference reference({"-0.743643887037151", "0.131825904205330"}, -33);
  const int last = reference.reach(-33, 20'000, INFINITY).value_or(0);
  const Perturbed method{.reference = reference.values().data(), .last = last};
  std::mt19937 random(1);
  std::normal_distribution<double> normal(0, 1e-7);
  for (int trial = 0; trial < 200; ++trial) {
    const Complex c{normal(random), normal(random)};
    Phase stepped;
    for (int batch = 0; batch < 200; ++batch) {
      Phase coasted = stepped;
      method.run_batch(coasted, c);
      for (int i = 0; i < Perturbed::batch; ++i) method.step(stepped, c);
      if (has_escaped(method.position(stepped))) break;
      REQUIRE((coasted.z == stepped.z && coasted.index == stepped.index));
    }
  }
}

TEST_CASE("random descents match MPFR") { check_descent({}); }
TEST_CASE("random descents match MPFR on the GPU", "[gpu]") {
  check_descent({cuda::describe_device(0)});
}

TEST_CASE("random minibrots match MPFR") { check_minibrots({}); }
TEST_CASE("random minibrots match MPFR on the GPU", "[gpu]") {
  check_minibrots({cuda::describe_device(0)});
}

}  // namespace kiln::mandelbrot
