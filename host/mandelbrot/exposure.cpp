#include "host/mandelbrot/exposure.hpp"

namespace kiln::mandelbrot {
namespace {

/// In a wide view nearly all of the inside is the cardioid and the disc, which cost nothing. So
/// does a blank frame, whose pixels have no size.
bool repays_survey(const Scene& scene) {
  constexpr double widest = 0.5;
  const double height = scene.direct.pixel * scene.raster.height;
  return height < widest && (scene.deep || height > 0);
}

}  // namespace

void Exposure::advance(Engine& engine, const Scene& scene, Canvas canvas) {
  const Raster& raster = scene.raster;
  const std::int64_t launch_tiles = engine.launch_tiles(scene.limit);
  if (stage_ == Stage::survey && !repays_survey(scene)) {
    engine.memory().clear(scene.tile_inside, raster.tiles());
    next_pass(raster, launch_tiles);
  }
  if (stage_ == Stage::survey) {
    engine.survey(scene, take_tiles(raster, launch_tiles * tile_pixels / 8), proof_saves_);
  } else {
    if (stage_ == Stage::centers && jittered_.first > 1) canvas.light = nullptr;
    engine.sample(scene, canvas, take_tiles(raster, launch_tiles / samples_.count), samples_);
  }
  if (tile_ == raster.tiles()) next_pass(raster, launch_tiles);
  if (stage_ == Stage::survey) return;
  const double in_pass = static_cast<double>(tile_) / raster.tiles() * samples_.count;
  fraction_ = (samples_done_ + in_pass) / (jittered_.count + 1);
}

Span Exposure::take_tiles(const Raster& raster, std::int64_t most) {
  const Span tiles{tile_,
                   static_cast<int>(std::clamp<std::int64_t>(most, 1, raster.tiles() - tile_))};
  tile_ += tiles.count;
  return tiles;
}

void Exposure::next_pass(const Raster& raster, std::int64_t launch_tiles) {
  constexpr int most_in_grid = 1 << 15;
  tile_ = 0;
  if (stage_ == Stage::survey) {
    stage_ = Stage::centers;
    return;
  }
  samples_done_ += samples_.count;
  const int left = jittered_.count + 1 - samples_done_;
  stage_ = left > 0 ? Stage::jittered : Stage::done;
  const auto fitting = static_cast<int>(std::max<std::int64_t>(launch_tiles / raster.tiles(), 1));
  samples_ = {jittered_.first + samples_done_ - 1,
              std::min({left, fitting, most_per_launch_, most_in_grid})};
}

}  // namespace kiln::mandelbrot
