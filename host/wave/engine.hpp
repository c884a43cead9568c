#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "cuda/maths/wave_points.hpp"
#include "cuda/maths/wave_volume.hpp"
#include "cuda/runtime/memory.hpp"
#include "host/run/backend.hpp"
#include "host/wave/grid.hpp"

namespace kiln::wave {

/// The solver's operators on one kind of processor. Calls take effect in order, and may return
/// before they have: see Memory::wait. Pointers refer to memory().
class Engine {
 public:
  virtual ~Engine() = default;

  virtual Memory& memory() = 0;

  virtual void fill_courant(const GridModel& model, const PerAxis<int>& nodes, const Layout& layout,
                            float* courant_squared) = 0;
  /// Computes the next pressure on these planes. A step's ranges may come in any order.
  virtual void step(const Step& step, NodeRange planes) = 0;
  virtual void inject(const Injection& injection, const float* amplitudes, float* pressure) = 0;
  virtual void sample(std::span<const GridPoint> points, const float* pressure,
                      const Layout& layout, float* samples) = 0;
  virtual void accumulate(const SnapshotGrid& grid, float weight, const float* pressure,
                          const Layout& layout, float* snapshot) = 0;
};

std::unique_ptr<Engine> make_engine(const Backend& backend, const Grid& grid);

std::unique_ptr<Engine> make_cpu_engine();
/// Defined only in builds with CUDA.
std::unique_ptr<Engine> make_gpu_engine(const cuda::Device& device, const Grid& grid);

}  // namespace kiln::wave
