#include <cub/warp/warp_reduce.cuh>

#include "cuda/runtime/check.hpp"
#include "cuda/wave/launch.hpp"

namespace kiln::wave::gpu {
namespace {

constexpr int warp_size = 32;
constexpr int block_warps = 4;
constexpr int block_threads = block_warps * warp_size;

__global__ void inject_kernel(Injection injection, const float* amplitudes, float* pressure) {
  const std::int64_t node = std::int64_t{blockIdx.x} * block_threads + threadIdx.x;
  if (node < injection.node_count) inject_node(injection, node, amplitudes, pressure);
}

// A warp for each point, so that a few hundred receivers cost one trip to memory and not 64.
__global__ void sample_kernel(const GridPoint* points, std::int64_t count, const float* pressure,
                              Layout layout, float* samples) {
  using Reduce = cub::WarpReduce<float>;
  __shared__ Reduce::TempStorage scratch[block_warps];
  const int warp = static_cast<int>(threadIdx.x / warp_size);
  const int lane = static_cast<int>(threadIdx.x % warp_size);
  const std::int64_t point = std::int64_t{blockIdx.x} * block_warps + warp;
  if (point >= count) return;

  float sum = 0;
  for (int row = 0; row < point_rows; row += warp_size) {
    sum += sample_row(points[point], row + lane, pressure, layout);
  }
  sum = Reduce(scratch[warp]).Sum(sum);
  if (lane == 0) samples[point] = sum;
}

}  // namespace

void prepare_points() {
  cudaFuncAttributes attributes{};
  cuda::check(cudaFuncGetAttributes(&attributes, inject_kernel));
  cuda::check(cudaFuncGetAttributes(&attributes, sample_kernel));
}

void launch_inject(const Injection& injection, const float* amplitudes, float* pressure,
                   cudaStream_t stream) {
  const auto blocks = divide_up<std::int64_t>(injection.node_count, block_threads);
  inject_kernel<<<blocks, block_threads, 0, stream>>>(injection, amplitudes, pressure);
  cuda::check(cudaGetLastError());
}

void launch_sample(const GridPoint* points, std::int64_t count, const float* pressure,
                   const Layout& layout, float* samples, cudaStream_t stream) {
  const auto blocks = divide_up<std::int64_t>(count, block_warps);
  sample_kernel<<<blocks, block_threads, 0, stream>>>(points, count, pressure, layout, samples);
  cuda::check(cudaGetLastError());
}

}  // namespace kiln::wave::gpu
