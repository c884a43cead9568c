#include <array>
#include <complex>
#include <random>

#include "cuda/maths/mandelbrot_scene.hpp"
#include "support/catch.hpp"

namespace kiln::mandelbrot {

TEST_CASE("extended numbers follow complex arithmetic, far outside float64's range") {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  for (int trial = 0; trial < 1000; ++trial) {
    const std::complex a(normal(random), normal(random));
    const std::complex b = std::complex(normal(random), normal(random)) * std::exp2(trial % 60);
    const int shift = static_cast<int>(random() % 200'000) - 100'000;
    const Extended x = extended({a.real(), a.imag()}, shift);
    const Extended y = extended({b.real(), b.imag()}, shift);
    const auto error = [](const Extended& actual, int by, const std::complex<double>& expected) {
      const Complex value = plain({actual.mantissa, actual.exponent - by});
      return std::abs(std::complex(value.re, value.im) / expected - 1.0);
    };
    REQUIRE(std::max({error(x + y, shift, a + b), error(x - y, shift, a - b),
                      error(x * y, 2 * shift, a * b), error(x / y, 0, a / b)}) < 1e-14);
    REQUIRE(at_most(x, y) == (std::abs(a) <= std::abs(b)));
  }
}

TEST_CASE("jitter is uniform, and unrelated between pixels and seeds") {
  constexpr int side = 200;
  const auto jitter = [](std::uint64_t seed, const Pixel& pixel, int sample) {
    const Raster raster{side, side, {0, side}, seed};
    const Complex point = raster.sample_point(pixel, sample);
    const Complex center = raster.point(pixel, 0.5, 0.5);
    return Complex{point.re - center.re, point.im - center.im};
  };
  CHECK(jitter(1, {3, 4}, 0) == Complex{0, 0});

  std::array<double, 16> cells{};
  std::array<double, 4> products{};
  for (int i = 0; i < side * side; ++i) {
    const Pixel pixel{i % side, i / side};
    const Complex own = jitter(1, pixel, 1);
    ++cells.at(4 * static_cast<int>(4 * own.re + 2) + static_cast<int>(4 * own.im + 2));
    products[0] += own.re * own.im;
    products[1] += own.re * jitter(1, {pixel.x + 1, pixel.y}, 1).re;
    products[2] += own.im * jitter(1, {pixel.x, pixel.y + 1}, 1).im;
    products[3] += own.re * jitter(2, pixel, 1).re;
  }
  // Four standard deviations.
  for (const double count : cells) CHECK(std::abs(count - side * side / 16.0) < side);
  for (const double sum : products) CHECK(std::abs(sum) < 4 * side / 12.0);
}

}  // namespace kiln::mandelbrot
