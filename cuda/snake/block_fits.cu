#include "cuda/runtime/check.hpp"
#include "cuda/snake/teams.cuh"

namespace kiln::snake::gpu {
namespace {

constexpr int block_threads = 512;

// A snake is a thousand small steps that depend on each other. Within one block they are parted by
// the cheapest barrier there is, and the other multiprocessors run other images.
__global__ __launch_bounds__(block_threads, 1) void block_fits_kernel(const FitTask* tasks) {
  GpuTeam<block_threads, false> team;
  fit_snake(team, share_task(tasks[blockIdx.x]));
}

}  // namespace

void prepare_block_fits() {
  cudaFuncAttributes attributes{};
  cuda::check(cudaFuncGetAttributes(&attributes, block_fits_kernel));
}

void launch_block_fits(const FitTask* tasks, int count, cudaStream_t stream) {
  block_fits_kernel<<<count, block_threads, 0, stream>>>(tasks);
  cuda::check(cudaGetLastError());
}

}  // namespace kiln::snake::gpu
