#include "cuda/mandelbrot/launch.hpp"
#include "cuda/runtime/device_memory.hpp"
#include "host/mandelbrot/engine.hpp"

namespace kiln::mandelbrot {
namespace {

class GpuEngine final : public Engine {
 public:
  explicit GpuEngine(const cuda::Device& device)
      : memory_(device.index), counter_(memory_, 1), multiprocessors_(device.multiprocessors) {
    gpu::prepare(memory_.stream());
  }

  Memory& memory() override { return memory_; }

  std::int64_t launch_tiles(unsigned limit) const override {
    constexpr std::int64_t tile_iterations = 1 << 28;
    return multiprocessors_ * std::clamp<std::int64_t>(tile_iterations / limit, 32, 1 << 13);
  }

  /// Proofs run side by side, and the slowest takes as long as a few tiles on each multiprocessor
  /// take to reach the limit. Past the longest survey, they take no longer.
  void survey(const Scene& scene, Span tiles, int samples) override {
    constexpr int tiles_as_slow = 16;
    const bool cheap = scene.survey_limit() == Scene::longest_survey;
    counter_.clear();
    gpu::launch_survey(scene, tiles, cheap ? 0 : tiles_as_slow * multiprocessors_ / samples,
                       counter_.data(), memory_.stream());
  }

  void sample(const Scene& scene, const Canvas& canvas, Span tiles, Span samples) override {
    gpu::launch_sample(scene, canvas, tiles, samples, memory_.stream());
  }

  void develop(const Canvas& canvas, int values, int samples) override {
    gpu::launch_develop(canvas, values, samples, memory_.stream());
  }

 private:
  cuda::DeviceMemory memory_;
  Buffer<int> counter_;
  int multiprocessors_;
};

}  // namespace

std::unique_ptr<Engine> make_gpu_engine(const cuda::Device& device) {
  return std::make_unique<GpuEngine>(device);
}

}  // namespace kiln::mandelbrot
