#pragma once

#include <memory>

#include "cuda/maths/mandelbrot_scene.hpp"
#include "cuda/runtime/memory.hpp"
#include "host/run/backend.hpp"

namespace kiln::mandelbrot {

/// The sampler's operators on one kind of processor. Calls take effect in order, and may return
/// before they have: see Memory::wait. Pointers refer to memory().
class Engine {
 public:
  virtual ~Engine() = default;

  virtual Memory& memory() = 0;
  /// The samples of tiles that keep the processor busy, and yet end within a second or two even if
  /// all of them reach the limit.
  virtual std::int64_t launch_tiles(unsigned limit) const = 0;

  /// Sets Scene::tile_inside, but may leave out proofs that would cost more than drawing their
  /// tiles with that many samples.
  virtual void survey(const Scene& scene, Span tiles, int samples) = 0;
  virtual void sample(const Scene& scene, const Canvas& canvas, Span tiles, Span samples) = 0;
  /// Turns the first `values` of the canvas's sums into its rgb.
  virtual void develop(const Canvas& canvas, int values, int samples) = 0;
};

std::unique_ptr<Engine> make_cpu_engine();
/// Defined only in builds with CUDA.
std::unique_ptr<Engine> make_gpu_engine(const cuda::Device& device);

}  // namespace kiln::mandelbrot
