#include "cuda/runtime/device_memory.hpp"
#include "cuda/wave/launch.hpp"
#include "host/wave/engine.hpp"

namespace kiln::wave {
namespace {

class GpuEngine final : public Engine {
 public:
  GpuEngine(const cuda::Device& device, const Grid& grid)
      : memory_(device.index),
        resident_blocks_(gpu::prepare_step(grid.radius(), grid.sponge, device.multiprocessors)) {
    gpu::prepare_points();
  }

  Memory& memory() override { return memory_; }

  void fill_courant(const GridModel& model, const PerAxis<int>& nodes, const Layout& layout,
                    float* courant_squared) override {
    gpu::launch_fill_courant(model, nodes, layout, courant_squared, memory_.stream());
  }

  void step(const Step& step, NodeRange planes) override {
    gpu::launch_step(step, planes, resident_blocks_, memory_.stream());
  }

  void inject(const Injection& injection, const float* amplitudes, float* pressure) override {
    gpu::launch_inject(injection, amplitudes, pressure, memory_.stream());
  }

  void sample(std::span<const GridPoint> points, const float* pressure, const Layout& layout,
              float* samples) override {
    gpu::launch_sample(points.data(), std::ssize(points), pressure, layout, samples,
                       memory_.stream());
  }

  void accumulate(const SnapshotGrid& grid, float weight, const float* pressure,
                  const Layout& layout, float* snapshot) override {
    gpu::launch_accumulate(grid, weight, pressure, layout, snapshot, memory_.stream());
  }

 private:
  cuda::DeviceMemory memory_;
  int resident_blocks_;
};

}  // namespace

std::unique_ptr<Engine> make_gpu_engine(const cuda::Device& device, const Grid& grid) {
  return std::make_unique<GpuEngine>(device, grid);
}

}  // namespace kiln::wave
