#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "cuda/maths/wave_imaging.hpp"
#include "cuda/maths/wave_points.hpp"
#include "cuda/maths/wave_volume.hpp"
#include "cuda/runtime/memory.hpp"
#include "host/run/backend.hpp"
#include "host/run/team.hpp"
#include "host/wave/grid.hpp"

namespace kiln::wave {

/// Carries some planes between an engine and the host, while the engine goes on with others.
class Port {
 public:
  virtual ~Port() = default;

  /// Sends for `outgoing`, as the work asked so far leaves it.
  virtual void open(const float* outgoing, float* incoming) = 0;
  /// Waits until that is on the host.
  virtual Team::Trade on_host() = 0;
  /// Has the engine take in what came, before it does anything more.
  virtual void close() = 0;
};

/// The solver's operators on one kind of processor. Calls take effect in order, and may return
/// before they have: see Memory::wait. Pointers refer to memory(). Boxes must not overlap, and
/// along x they must begin and end at multiples of Storage::lanes, or at the grid's edge.
class Engine {
 public:
  virtual ~Engine() = default;

  virtual Memory& memory() = 0;
  virtual void copy(float* target, const float* source, std::int64_t count) = 0;
  virtual std::unique_ptr<Port> make_port(std::int64_t count) = 0;

  virtual void fill_courant(const GridModel& model, const NodeBox& box, const Layout& layout,
                            float* courant_squared) = 0;

  /// Computes the next pressure in these boxes. A step's boxes may come in any order.
  virtual void step(const Step& step, std::span<const NodeBox> boxes) = 0;
  /// The part of a box that step_twice should take: none, if the engine cannot.
  virtual NodeBox fit_two_steps(const Step& /*step*/, const NodeBox& /*box*/) { return {}; }
  /// Computes the next two pressures in a box that is a radius clear of any CPML or free surface,
  /// with the same bits as step(), and the next one in `others`. All four arrays must differ.
  virtual void step_twice(const Step& /*step*/, const NodeBox& /*box*/, float* /*after_next*/,
                          std::span<const NodeBox> /*others*/) {}

  virtual void inject(const Injection& injection, const float* amplitudes, float* pressure) = 0;
  virtual void sample(std::span<const GridPoint> points, const float* pressure,
                      const Layout& layout, float* samples) = 0;
  virtual void accumulate(const SnapshotGrid& grid, float weight, const float* pressure,
                          const Layout& layout, float* snapshot) = 0;

  /// Stores a blend of the field at every node, in the field's layout.
  virtual void record(const Step& step, Blend blend, float* target) = 0;
  virtual void correlate(const Step& step, const Correlation& correlation,
                         std::span<const NodeBox> boxes) = 0;
};

std::unique_ptr<Engine> make_engine(const Backend& backend, const Grid& grid);

std::unique_ptr<Engine> make_cpu_engine();
/// Defined only in builds with CUDA.
std::unique_ptr<Engine> make_gpu_engine(const cuda::Device& device, const Grid& grid);

}  // namespace kiln::wave
