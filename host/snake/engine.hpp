#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "cuda/maths/snake_fit.hpp"
#include "host/run/backend.hpp"
#include "host/snake/polygon.hpp"

namespace kiln::snake {

/// One snake on one image: the request, and then the result.
struct Fit {
  LevelView levels;
  FitOptions options;  ///< `start_nodes` is taken from the polygon.
  Polygon polygon;     ///< Simple and clockwise, or empty for an automatic start.
  FitSummary summary;
};

class Engine {
 public:
  virtual ~Engine() = default;
  /// Many threads may call at once. A GPU then runs their snakes together.
  virtual void run(std::span<Fit> fits) = 0;
};

/// Places a fit's arrays one after the other from `arena + used`, and advances `used`. The levels,
/// the polygon and the summary are the engine's to place.
FitTask lay_out_task(const Fit& fit, std::byte* arena, std::size_t& used);
/// The same, with room for copies of the levels and the polygon.
FitTask lay_out_with_copies(const Fit& fit, std::byte* arena, std::size_t& used);

/// On a GPU, `arena_bytes` must hold the largest image.
std::unique_ptr<Engine> make_engine(const Backend& backend, std::size_t arena_bytes,
                                    std::int64_t largest_pixels);

std::unique_ptr<Engine> make_cpu_engine();
/// Defined only in builds with CUDA.
std::unique_ptr<Engine> make_gpu_engine(const cuda::Device& device, std::size_t arena_bytes,
                                        std::int64_t largest_pixels);

}  // namespace kiln::snake
