#include "host/snake/light.hpp"

#include <Eigen/Cholesky>

#include <algorithm>
#include <cmath>

#include "host/core/parallel.hpp"

namespace kiln::snake {
namespace {

using Terms = Eigen::Matrix<double, 5, 1>;

/// About the image's centre, in units of its sides.
Terms terms_at(const Bounds& image, double column, double row) {
  const double x = column / image.width() - 0.5;
  const double y = row / image.height() - 0.5;
  return {x, y, x * x, x * y, y * y};
}

/// From one block to its neighbour.
struct Step {
  Terms terms;
  double rise;

  double miss(const Terms& surface) const { return std::abs(rise - terms.dot(surface)); }
};

std::vector<Step> measure_steps(const Canvas& canvas) {
  constexpr int most_blocks = 64;
  const Bounds image = canvas.box();
  const int side = std::max(4, static_cast<int>(std::sqrt(image.pixels()) / most_blocks));
  const int columns = image.width() / side;
  std::vector<Sums> blocks(columns * (image.height() / side));
  const auto box = [&](std::int64_t i) {
    const int x = static_cast<int>(i % columns) * side;
    const int y = static_cast<int>(i / columns) * side;
    return Bounds{x, y, x + side, y + side};
  };
  parallel_for(std::ssize(blocks), most_blocks, [&](std::int64_t i, std::int64_t end) {
    for (; i < end; ++i) blocks[i] = canvas.sums(rasterise(box(i)));
  });

  // Without noise, a gradient is a staircase, which a smooth surface would turn into stripes.
  const auto smooth =
      std::ranges::count_if(blocks, [](const Sums& block) { return deviation_of(block) < 0.7; });
  if (2 * smooth > std::ssize(blocks)) return {};

  const auto terms = [&](int i) {
    return terms_at(image, box(i).x0 + 0.5 * side, box(i).y0 + 0.5 * side);
  };
  std::vector<Step> steps;
  for (int i = 0; i < std::ssize(blocks); ++i) {
    for (const int before : {i % columns > 0 ? i - 1 : -1, i - columns}) {
      if (before < 0 || blocks[i].count == 0 || blocks[before].count == 0) continue;
      steps.push_back({terms(i) - terms(before), mean_of(blocks[i]) - mean_of(blocks[before])});
    }
  }
  return steps;
}

/// By least squares, reweighted so that the steps at edges count for little. It is zero unless it
/// stands far out of the noise.
Terms fit_surface(const std::vector<Step>& steps) {
  constexpr int rounds = 8;
  constexpr double least_chi_squared = 60;
  constexpr double least_noise = 1e-3;
  // Among fewer, one object's edges can be the majority.
  constexpr std::size_t fewest_steps = 480;
  if (steps.size() < fewest_steps) return Terms::Zero();
  Terms surface = Terms::Zero();
  double chi_squared = 0;
  std::vector<double> misses(steps.size());
  for (int round = 0; round < rounds; ++round) {
    std::ranges::transform(steps, misses.begin(),
                           [&](const Step& step) { return step.miss(surface); });
    const auto median = misses.begin() + std::ssize(misses) / 2;
    std::ranges::nth_element(misses, median);
    const double noise = std::max(1.5 * *median, least_noise);

    Eigen::Matrix<double, 5, 5> normal = Eigen::Matrix<double, 5, 5>::Zero();
    Terms target = Terms::Zero();
    for (const Step& step : steps) {
      const double weight = 1 / (noise * noise + std::pow(step.miss(surface) / 2, 2));
      normal.noalias() += weight * step.terms * step.terms.transpose();
      target += weight * step.rise * step.terms;
    }
    surface = normal.ldlt().solve(target);
    chi_squared = surface.dot(target);
  }
  return chi_squared > least_chi_squared ? surface : Terms::Zero();
}

}  // namespace

void level_light(Canvas& canvas, const Law& law) {
  if (!law.is_gaussian()) return;
  const Terms surface = fit_surface(measure_steps(canvas));
  if (surface.isZero()) return;
  const Bounds image = canvas.box();
  const double top = std::ldexp(1, level_bits(image.width(), true)) - 1;
  const double average = (surface[2] + surface[4]) / 12;
  parallel_for(image.height(), 16, [&](std::int64_t begin, std::int64_t end) {
    for (int y = static_cast<int>(begin); y < end; ++y) {
      for (int x = 0; std::uint32_t& level : canvas.row(y)) {
        const double light = terms_at(image, x++ + 0.5, y + 0.5).dot(surface) - average;
        if (level != no_level) level = std::lrint(std::clamp(level - light, 0.0, top));
      }
    }
  });
}

}  // namespace kiln::snake
