#include <algorithm>
#include <array>
#include <vector>

#include "cuda/runtime/device_memory.hpp"
#include "cuda/wave/launch.hpp"
#include "host/core/machine.hpp"
#include "host/core/stopwatch.hpp"
#include "host/wave/engine.hpp"

namespace kiln::wave {
namespace {

/// A stream that runs beside another, from each fork() to the next join().
class SideStream {
 public:
  explicit SideStream(cudaStream_t main) : main_(main) {}

  cudaStream_t get() const { return stream_.get(); }
  void fork() const { order(main_, get()); }
  void join() const { order(get(), main_); }

 private:
  void order(cudaStream_t first, cudaStream_t then) const {
    cuda::check(cudaEventRecord(event_.get(), first));
    cuda::check(cudaStreamWaitEvent(then, event_.get()));
  }

  cudaStream_t main_;
  cuda::Stream stream_ = cuda::make_stream();
  cuda::Event event_ = cuda::make_event();
};

/// Pinned buffers, and a stream of their own.
class GpuPort final : public Port {
 public:
  GpuPort(cudaStream_t work, std::int64_t count)
      : bytes_(count * sizeof(float)), pinned_(cuda::allocate_pinned(2 * bytes_)), stream_(work) {}

  void open(const float* outgoing, float* incoming) override {
    incoming_ = incoming;
    stream_.fork();
    cuda::check(
        cudaMemcpyAsync(half(0).data(), outgoing, bytes_, cudaMemcpyDeviceToHost, stream_.get()));
  }

  Team::Trade on_host() override {
    cuda::check(cudaStreamSynchronize(stream_.get()));
    return {half(0), half(1)};
  }

  void close() override {
    cuda::check(
        cudaMemcpyAsync(incoming_, half(1).data(), bytes_, cudaMemcpyHostToDevice, stream_.get()));
    stream_.join();
  }

 private:
  std::span<std::byte> half(int index) const {
    return {static_cast<std::byte*>(pinned_.get()) + index * bytes_, bytes_};
  }

  std::size_t bytes_;
  Memory::Allocation pinned_;
  SideStream stream_;
  float* incoming_ = nullptr;
};

/// The best shape of a two-step pass depends on the grid and on the GPU's cache and bandwidth. So a
/// job's first passes each time one, and the rest take the fastest.
class PassTuner {
 public:
  template <class Launch>
  void run(Memory& memory, const Launch& launch) {
    if (seconds_.size() == shapes.size())
      return launch(shapes[std::ranges::min_element(seconds_) - seconds_.begin()]);
    memory.wait();
    const Stopwatch passing;
    launch(shapes[seconds_.size()]);
    memory.wait();
    seconds_.push_back(passing.seconds());
  }

 private:
  /// The first also warms the kernel up, and so comes again.
  static constexpr std::array<gpu::PassShape, 11> shapes{{{64, false},
                                                          {64, false},
                                                          {64, true},
                                                          {44, false},
                                                          {44, true},
                                                          {96, false},
                                                          {96, true},
                                                          {176, false},
                                                          {176, true},
                                                          {512, false},
                                                          {512, true}}};

  std::vector<double> seconds_;
};

class GpuEngine final : public Engine {
 public:
  GpuEngine(const cuda::Device& device, const Grid& grid)
      : memory_(device.index),
        multiprocessors_(device.multiprocessors),
        resident_blocks_(gpu::prepare_step(grid.radius(), grid.sponge, device.multiprocessors)) {
    gpu::prepare_points();
    constexpr std::int64_t large_nodes = 50'000'000;
    if (grid.padded_size() >= large_nodes) memory_.stage_uploads(std::min(thread_count(), 8));
  }

  Memory& memory() override { return memory_; }

  void copy(float* target, const float* source, std::int64_t count) override {
    cuda::check(cudaMemcpyAsync(target, source, count * sizeof(float), cudaMemcpyDeviceToDevice,
                                memory_.stream()));
  }

  std::unique_ptr<Port> make_port(std::int64_t count) override {
    return std::make_unique<GpuPort>(memory_.stream(), count);
  }

  void fill_courant(const GridModel& model, const NodeBox& box, const Layout& layout,
                    float* courant_squared) override {
    gpu::launch_fill_courant(model, box, layout, courant_squared, memory_.stream());
  }

  void step(const Step& step, std::span<const NodeBox> boxes) override {
    gpu::launch_step(step, boxes, resident_blocks_, memory_.stream());
  }

  NodeBox fit_two_steps(const Step& step, const NodeBox& box) override {
    return gpu::prepare_two_steps(step.radius, step.sponge()) ? gpu::fit_two_steps(step, box)
                                                              : NodeBox{};
  }

  /// The single steps fill the multiprocessors that the pass's last wave of blocks leaves idle.
  void step_twice(const Step& step, const NodeBox& box, float* after_next,
                  std::span<const NodeBox> others) override {
    tuner_.run(memory_, [&](gpu::PassShape shape) {
      beside_.fork();
      gpu::launch_two_steps(step, box, after_next, shape, multiprocessors_, memory_.stream());
      gpu::launch_step(step, others, resident_blocks_, beside_.get());
      beside_.join();
    });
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

  void record(const Step& step, Blend blend, float* target) override {
    gpu::launch_record(step, blend, target, memory_.stream());
  }

  void correlate(const Step& step, const Correlation& correlation,
                 std::span<const NodeBox> boxes) override {
    gpu::launch_correlate(step, correlation, boxes, memory_.stream());
  }

 private:
  cuda::DeviceMemory memory_;
  SideStream beside_{memory_.stream()};
  int multiprocessors_;
  int resident_blocks_;
  PassTuner tuner_;
};

}  // namespace

std::unique_ptr<Engine> make_gpu_engine(const cuda::Device& device, const Grid& grid) {
  return std::make_unique<GpuEngine>(device, grid);
}

}  // namespace kiln::wave
