// One thread for each output. It works out its weights once, keeps them in registers, and applies
// them to a group of channels. Neighbouring threads read nearly the same samples, which L1 serves.

#include "cuda/resample/launch.hpp"
#include "cuda/runtime/check.hpp"

namespace kiln::resample::gpu {
namespace {

constexpr int threads = 128;
constexpr int group_channels = 16;

template <class Real>
__global__ void __launch_bounds__(threads)
    interpolate(const Real* __restrict__ table, Positions positions, Block<const Real> input,
                Block<Real> output, int sample_blocks) {
  using Filter = Interpolator<Real>;
  const int index = blockIdx.x % sample_blocks * threads + threadIdx.x;
  if (index >= output.range.count) return;
  const Filter filter = Filter::at(positions[index]);

  Real weights[Filter::taps];
#pragma unroll
  for (int tap = 0; tap < Filter::taps; ++tap) {
    filter.evaluate(weights[tap], [&](int power) {
      return table[(power * Filter::taps + tap) * Filter::segments + filter.segment];
    });
  }

  const int first_channel = blockIdx.x / sample_blocks * group_channels;
  const int end_channel = min(first_channel + group_channels, output.channels);
#pragma unroll 1
  for (int channel = first_channel; channel < end_channel; ++channel) {
    const Real* samples = input.channel(channel) + (filter.first_input - input.range.first);
    // From each end inwards, so that the large terms come last.
    Real before = 0;
    Real after = 0;
#pragma unroll
    for (int tap = 0; tap < Filter::taps / 2; ++tap) {
      before += weights[tap] * __ldg(samples + tap);
      after += weights[Filter::taps - 1 - tap] * __ldg(samples + Filter::taps - 1 - tap);
    }
    output.channel(channel)[index] = before + after;
  }
}

}  // namespace

template <class Real>
void InterpolateKernel<Real>::load() {
  cudaFuncAttributes attributes{};
  cuda::check(cudaFuncGetAttributes(&attributes, interpolate<Real>));
}

template <class Real>
void InterpolateKernel<Real>::launch(const Real* table, const Positions& positions,
                                     Block<const Real> input, Block<Real> output,
                                     cudaStream_t stream) {
  const int sample_blocks = divide_up(static_cast<int>(output.range.count), threads);
  interpolate<<<sample_blocks * divide_up(output.channels, group_channels), threads, 0, stream>>>(
      table, positions, input, output, sample_blocks);
  cuda::check(cudaGetLastError());
}

template struct InterpolateKernel<float>;
template struct InterpolateKernel<double>;

}  // namespace kiln::resample::gpu
