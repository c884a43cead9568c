#include <vector>

#include "host/core/parallel.hpp"
#include "host/mandelbrot/engine.hpp"
#include "host/mandelbrot/lanes.hpp"
#include "host/run/host_memory.hpp"

namespace kiln::mandelbrot {
namespace {

/// Enough that the lanes are seldom idle, and few enough to stay in a core's cache.
constexpr int points_at_once = 2048;

/// A thread's share of `count` things that are each `points` points.
std::int64_t grain(int count, int points) {
  return std::max(std::min(count / (4 * thread_count()), points_at_once / points), 1);
}

std::vector<Escape> follow_points(const Scene& scene, unsigned limit,
                                  const std::vector<Complex>& points) {
  std::vector<Escape> escapes(points.size());
  if (scene.deep) {
    follow_all(scene.perturbed, limit, points, escapes);
  } else {
    follow_all(scene.direct, limit, points, escapes);
  }
  return escapes;
}

KILN_VECTORISED void survey_tiles(const Scene& scene, Span tiles, const Escape* centers) {
  for (int i = 0; i < tiles.count; ++i) {
    const int tile = tiles.first + i;
    scene.tile_inside[tile] = scene.is_worth_proof(tile, centers[i]) && scene.prove_inside(tile);
  }
}

template <class Action>
void for_each_sample(const Raster& raster, Span tiles, Span samples, const Action& action) {
  for (int tile = tiles.first; tile < tiles.first + tiles.count; ++tile) {
    const Pixel corner = raster.pixel(tile, 0);
    for (int place = 0; place < tile_pixels; ++place) {
      const Pixel pixel{corner.x + place % tile_side, corner.y + place / tile_side};
      if (!raster.contains(pixel)) continue;
      for (int i = 0; i < samples.count; ++i) action(tile, pixel, samples.first + i);
    }
  }
}

KILN_VECTORISED void sample_tiles(const Scene& scene, const Canvas& canvas, Span tiles,
                                  Span samples) {
  const Raster& raster = scene.raster;
  std::vector<Complex> points;
  points.reserve(tiles.count * tile_pixels * samples.count);
  for_each_sample(raster, tiles, samples, [&](int tile, const Pixel& pixel, int sample) {
    if (scene.tile_inside[tile] == 0) points.push_back(raster.sample_point(pixel, sample));
  });
  const std::vector<Escape> escapes = follow_points(scene, scene.limit, points);
  auto next = escapes.begin();
  for_each_sample(raster, tiles, samples, [&](int tile, const Pixel& pixel, int sample) {
    canvas.record(scene, pixel, sample,
                  scene.tile_inside[tile] == 0 ? *next++ : Escape{Escape::inside});
  });
}

Span part_of(Span whole, std::int64_t begin, std::int64_t end) {
  return {whole.first + static_cast<int>(begin), static_cast<int>(end - begin)};
}

class CpuEngine final : public Engine {
 public:
  Memory& memory() override { return memory_; }

  std::int64_t launch_tiles(unsigned limit) const override {
    constexpr std::int64_t tile_iterations = 1 << 24;
    return thread_count() * std::clamp<std::int64_t>(tile_iterations / limit, 1, 1 << 12);
  }

  void survey(const Scene& scene, Span tiles, int /*samples*/) override {
    parallel_for(tiles.count, grain(tiles.count, 4), [&](std::int64_t begin, std::int64_t end) {
      const Span part = part_of(tiles, begin, end);
      std::vector<Complex> centers(part.count);
      for (int i = 0; i < part.count; ++i) centers[i] = scene.raster.tile_center(part.first + i);
      survey_tiles(scene, part, follow_points(scene, scene.survey_limit(), centers).data());
    });
  }

  void sample(const Scene& scene, const Canvas& canvas, Span tiles, Span samples) override {
    parallel_for(tiles.count, grain(tiles.count, tile_pixels * samples.count),
                 [&](std::int64_t begin, std::int64_t end) {
                   sample_tiles(scene, canvas, part_of(tiles, begin, end), samples);
                 });
  }

  void develop(const Canvas& canvas, int values, int samples) override {
    parallel_for(values, 1 << 16, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i) {
        canvas.rgb[i] = canvas.coloring.mean_srgb(canvas.light[i], samples);
      }
    });
  }

 private:
  HostMemory memory_;
};

}  // namespace

std::unique_ptr<Engine> make_cpu_engine() { return std::make_unique<CpuEngine>(); }

}  // namespace kiln::mandelbrot
