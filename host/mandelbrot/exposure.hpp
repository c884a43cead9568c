#pragma once

#include "host/mandelbrot/engine.hpp"

namespace kiln::mandelbrot {

/// The way through a scene's samples, one launch at a time: a survey for tiles inside the set, the
/// pixels' centres, and then the jittered samples. It is plain data, and so can be checkpointed.
class Exposure {
 public:
  /// Of the centres alone, with every proof that can be had.
  Exposure() = default;
  /// With `jittered.first` above 1, the canvas's sums already hold the samples before it.
  Exposure(Span jittered, int most_per_launch)
      : jittered_(jittered), most_per_launch_(most_per_launch), proof_saves_(1 + jittered.count) {}

  /// Queues the next launch.
  void advance(Engine& engine, const Scene& scene, Canvas canvas);

  bool done() const { return stage_ == Stage::done; }
  double fraction() const { return fraction_; }

 private:
  enum class Stage : std::uint8_t { survey, centers, jittered, done };

  /// The next tiles of the current pass.
  Span take_tiles(const Raster& raster, std::int64_t most);
  void next_pass(const Raster& raster, std::int64_t launch_tiles);

  Span jittered_{1, 0};
  int most_per_launch_ = 1;
  int proof_saves_ = std::numeric_limits<int>::max();  ///< Samples of each pixel.
  Stage stage_ = Stage::survey;
  Span samples_{0, 1};  ///< Of the current pass over the tiles.
  int samples_done_ = 0;
  int tile_ = 0;
  double fraction_ = 0;
};

}  // namespace kiln::mandelbrot
