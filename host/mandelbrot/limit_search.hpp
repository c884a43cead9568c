#pragma once

#include "host/mandelbrot/exposure.hpp"
#include "host/mandelbrot/renderer.hpp"

namespace kiln::mandelbrot {

/// Finds a frame's max_iterations: a coarse copy of the frame is drawn with four times the limit,
/// again and again, until that changes almost none of it. It is plain data, like an Exposure.
class LimitSearch {
 public:
  static constexpr int highest = 1 << 26;
  /// The limit of a frame that is still blank at the highest, and so would gain nothing from it.
  static constexpr int given_up = 1 << 10;

  /// Works for about that long, or for one launch, and returns the limit once it is known. Frames
  /// come in order, and all bands of one share its search.
  std::optional<int> advance(const Settings& settings, Renderer& renderer, std::int64_t frame,
                             double seconds);

 private:
  void judge(const std::vector<int>& counts);

  static constexpr int lowest = 1 << 12;

  std::int64_t frame_ = -1;
  int limit_ = lowest;
  bool scouting_ = false;  ///< Whether the copy is a few points that only look for an escape.
  bool settled_ = false;
  Exposure exposure_;
};

}  // namespace kiln::mandelbrot
