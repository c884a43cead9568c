// The unwindowed sinc. A block computes one output of a pair of channels, which share each tap's
// division. Its threads take one tap of every run each, and then reduce their sums.

#include <cub/block/block_reduce.cuh>

#include "cuda/resample/launch.hpp"
#include "cuda/runtime/check.hpp"

namespace kiln::resample::gpu {
namespace {

constexpr int threads = LongSinc<float>::run_taps;
/// A thread adds this many terms in working precision, and then adds their sum in float64.
constexpr int runs_at_once = 32;

template <class Real>
__global__ void __launch_bounds__(threads) sum_sinc(LongSinc<Real> sinc, Positions positions,
                                                    Block<const Real> input, Block<Real> output) {
  const auto count = static_cast<unsigned>(output.range.count);
  const int index = blockIdx.x % count;
  const int first_channel = blockIdx.x / count * 2;
  const int channels[2]{first_channel, min(first_channel + 1, output.channels - 1)};

  const auto window = sinc.at(positions[index], input.range);
  const Turn<Real> own_turn = window.turn - sinc.within_run[threadIdx.x];
  // These fit in 32 bits wherever there is a run to sum.
  const auto nearest = static_cast<int>(window.nearest - input.range.first);
  const auto first_tap = static_cast<int>(window.inputs.first - window.nearest);
  const auto end_tap = static_cast<int>(window.inputs.end() - window.nearest);
  const auto end_run = static_cast<int>(window.runs.end());

  double totals[2]{};
  for (auto begin = static_cast<int>(window.runs.first); begin < end_run; begin += runs_at_once) {
    Real sums[2]{};
#pragma unroll 4
    for (int run = begin; run < min(begin + runs_at_once, end_run); ++run) {
      const int tap = run * threads + static_cast<int>(threadIdx.x);
      if (tap < first_tap || tap >= end_tap) continue;
      const Real weight = window.weight(own_turn, sinc.of_run[run], tap);
      for (int i = 0; i < 2; ++i) sums[i] += weight * input.channel(channels[i])[nearest + tap];
    }
    for (int i = 0; i < 2; ++i) totals[i] += sums[i];
  }

  using Reduce = cub::BlockReduce<double, threads>;
  __shared__ typename Reduce::TempStorage storage[2];
  for (int i = 0; i < 2; ++i) {
    const double total = Reduce(storage[i]).Sum(totals[i]);
    if (threadIdx.x == 0)
      output.channel(channels[i])[index] = static_cast<Real>(total * sinc.scale);
  }
}

}  // namespace

template <class Real>
void SincKernel<Real>::load() {
  cudaFuncAttributes attributes{};
  cuda::check(cudaFuncGetAttributes(&attributes, sum_sinc<Real>));
}

template <class Real>
void SincKernel<Real>::launch(const LongSinc<Real>& sinc, const Positions& positions,
                              Block<const Real> input, Block<Real> output, cudaStream_t stream) {
  const auto blocks = static_cast<unsigned>(output.range.count * divide_up(output.channels, 2));
  sum_sinc<<<blocks, threads, 0, stream>>>(sinc, positions, input, output);
  cuda::check(cudaGetLastError());
}

template struct SincKernel<float>;
template struct SincKernel<double>;

}  // namespace kiln::resample::gpu
