#include "cuda/resample/launch.hpp"
#include "cuda/runtime/check.hpp"
#include "cuda/runtime/device_memory.hpp"
#include "cuda/runtime/handles.hpp"
#include "host/core/parallel.hpp"
#include "host/resample/engine.hpp"

namespace kiln::resample {
namespace {

cuda::Event make_timing_event() {
  cudaEvent_t event = nullptr;
  cuda::check(cudaEventCreate(&event));
  return {event, cudaEventDestroy};
}

template <class Real>
class GpuEngine final : public Engine<Real> {
 public:
  explicit GpuEngine(int device) : device_(device), memory_(device) {
    constexpr int threads_that_fill_the_bus = 6;
    if (loop_threads() > 1)
      memory_.stage_uploads(std::min(loop_threads(), threads_that_fill_the_bus));
    gpu::FilterKernel<Real>::load();
    gpu::InterpolateKernel<Real>::load();
    gpu::SincKernel<Real>::load();
  }

  TableLayout layout() const override {
    return {gpu::tile_rows, gpu::tile_columns, gpu::span_step, pack_samples, true, false};
  }

  Memory& memory() override {
    cuda::check(cudaSetDevice(device_));
    return memory_;
  }

  const Real* send(std::span<const Real> samples) override {
    // Blocks differ a little in size, and growing for each would stall the device.
    if (std::ssize(samples) > input_.size()) input_ = {memory(), std::ssize(samples) * 9 / 8};
    input_.assign(memory(), samples);
    return input_.data();
  }

  void filter(const Bank<Real>& bank, Block<const Real> input, Block<Real> output) override {
    gpu::FilterKernel<Real>::launch(bank, input, output, memory_.stream());
  }

  void interpolate(const Real* table, const Positions& positions, Block<const Real> input,
                   Block<Real> output) override {
    gpu::InterpolateKernel<Real>::launch(table, positions, input, output, memory_.stream());
  }

  void sum_sinc(const LongSinc<Real>& sinc, const Positions& positions, Block<const Real> input,
                Block<Real> output) override {
    gpu::SincKernel<Real>::launch(sinc, positions, input, output, memory_.stream());
  }

  void start_timing() override { cuda::check(cudaEventRecord(started_.get(), memory_.stream())); }

  double finish() override {
    cuda::check(cudaEventRecord(finished_.get(), memory_.stream()));
    memory_.wait();
    float milliseconds = 0;
    cuda::check(cudaEventElapsedTime(&milliseconds, started_.get(), finished_.get()));
    return 1e-3 * milliseconds;
  }

 private:
  int device_;
  cuda::DeviceMemory memory_;
  Buffer<Real> input_;
  cuda::Event started_ = make_timing_event();
  cuda::Event finished_ = make_timing_event();
};

}  // namespace

template <class Real>
std::unique_ptr<Engine<Real>> make_gpu_engine(int device) {
  return std::make_unique<GpuEngine<Real>>(device);
}

template std::unique_ptr<Engine<float>> make_gpu_engine(int);
template std::unique_ptr<Engine<double>> make_gpu_engine(int);

}  // namespace kiln::resample
