#pragma once

#include "host/core/large_vector.hpp"
#include "host/mandelbrot/limit_search.hpp"
#include "host/run/job.hpp"

namespace kiln::mandelbrot {

/// The work on one item: a band of a frame's rows, with all of its samples.
class Band final : public Task {
 public:
  /// `png` is where the band, if it is a whole frame, writes its own picture.
  Band(const Settings& settings, Renderer& renderer, LimitSearch& search, std::int64_t item,
       Path png);

  Progress advance(Sink& sink, double seconds) override;
  void state(Archive& archive) override;

 private:
  void start_sums();
  void work(double seconds);
  void write(Sink& sink);

  const Settings& settings_;
  Renderer& renderer_;
  LimitSearch& search_;
  std::int64_t item_;
  Path png_;
  Raster raster_;
  LargeVector<std::uint32_t> earlier_light_;

  bool started_ = false;
  Exposure exposure_;
  std::optional<Scene> scene_;
};

}  // namespace kiln::mandelbrot
