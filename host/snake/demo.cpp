#include "host/snake/demo.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "cuda/maths/random.hpp"
#include "host/core/parallel.hpp"

namespace kiln::snake {
namespace {

constexpr int width = 768;
constexpr int height = 576;

/// Unit noise for one pixel.
struct Draw {
  double exponential;
  double normal;
};

Draw draw(std::uint64_t seed, std::int64_t pixel) {
  const auto [word] = random_words(seed, Purpose::demo_pixel, pixel, 0);
  const double exponential = -std::log(uniform_double(word[0], word[1]));
  const double angle = 2 * std::numbers::pi * uniform_double(word[2], word[3]);
  return {exponential, std::sqrt(2 * exponential) * std::cos(angle)};
}

/// Half as much contrast as noise.
double star(double x, double y, const Draw& noise) {
  const double radius = 175 + 75 * std::cos(5 * std::atan2(x - 400, 300 - y));
  return (std::hypot(x - 400, y - 300) < radius ? 1050 : 1000) + 100 * noise.normal;
}

/// A lake of half the land's brightness, in single-look speckle.
double speckle(double x, double y, const Draw& noise) {
  const double angle = std::atan2(y - 290, (x - 380) / 1.4);
  const double shore =
      160 + 40 * std::sin(2 * angle + 1) + 30 * std::sin(3 * angle) + 18 * std::cos(7 * angle);
  return (std::hypot((x - 380) / 1.4, y - 290) < shore ? 500 : 1000) * noise.exponential;
}

/// Twelve ovals under uneven light, of which four are hollow.
double cells(double x, double y, const Draw& noise) {
  constexpr int pitch = 192;
  const int cell = static_cast<int>(y / pitch) * (width / pitch) + static_cast<int>(x / pitch);
  const double dx = std::fmod(x, pitch) - (96 + 15 * std::sin(2.4 * cell));
  const double dy = std::fmod(y, pitch) - (96 + 15 * std::cos(1.7 * cell));
  const double reach =
      std::hypot(dx + 0.3 * std::sin(cell) * dy, dy) / (52 + 14 * std::cos(3.7 * cell));
  const bool inside = reach < 1 && (cell % 3 != 0 || reach > 0.45);
  return 1000 + 0.15 * x + (inside ? 150 : 0) + 100 * noise.normal;
}

struct Scene {
  const char* name;
  double (*value)(double x, double y, const Draw& noise);
};

constexpr std::array<Scene, 3> scenes{{{"star", star}, {"speckle", speckle}, {"cells", cells}}};

class Demo final : public ImageFile {
 public:
  Demo(const Scene& scene, std::uint64_t seed) : ImageFile(scene.name), scene_(scene), seed_(seed) {
    headers = {{width, height}};
  }

 private:
  Samples read_samples(std::int64_t /*page*/) const override {
    LargeVector<std::uint16_t> samples(width * height);
    parallel_for(height, 1, [&](std::int64_t y, std::int64_t) {
      for (int x = 0; x < width; ++x) {
        const double value = scene_.value(x + 0.5, y + 0.5, draw(seed_, y * width + x));
        samples[y * width + x] = std::clamp(std::lround(value), 0L, 65535L);
      }
    });
    return samples;
  }

  const Scene& scene_;
  std::uint64_t seed_;
};

}  // namespace

std::vector<std::string> demo_names() {
  std::vector<std::string> names(scenes.size());
  std::ranges::transform(scenes, names.begin(), &Scene::name);
  return names;
}

std::unique_ptr<ImageFile> open_demo(const std::string& name, std::uint64_t seed) {
  return std::make_unique<Demo>(*std::ranges::find(scenes, name, &Scene::name), seed);
}

}  // namespace kiln::snake
