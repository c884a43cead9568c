#pragma once

#include <future>

#include "cuda/runtime/memory.hpp"
#include "host/mandelbrot/settings.hpp"
#include "host/run/job.hpp"

namespace kiln::mandelbrot {

/// The arrays of one band that the settings need, in an engine's memory.
class Film {
 public:
  Film() = default;
  Film(const Settings& settings, Memory& memory, const Coloring& coloring);

  static double bytes(const Settings& settings);

  const Canvas& canvas() const { return canvas_; }

  /// Has the sink write the item's arrays, and its picture if `png` is not empty. They are read
  /// where they lie, so nothing may be drawn until wait() returns.
  void write(const Settings& settings, std::int64_t item, const Path& png, Sink& sink);
  void wait() const;

  void state(Archive& archive);

 private:
  Memory* memory_ = nullptr;
  Buffer<int> iterations_;
  Buffer<double> smooth_;
  Buffer<std::uint8_t> rgb_;
  Buffer<std::uint32_t> light_;
  Canvas canvas_{};
  std::future<void> written_;
};

}  // namespace kiln::mandelbrot
