#include "cuda/runtime/check.hpp"
#include "cuda/snake/teams.cuh"

namespace kiln::snake::gpu {
namespace {

constexpr int block_threads = 512;

// A large image has more rows along its contour than one multiprocessor can read in good time.
__global__ __launch_bounds__(block_threads, 1) void grid_fit_kernel(const FitTask* task,
                                                                    std::byte* exchange) {
  GpuTeam<block_threads, true> team(exchange);
  fit_snake(team, share_task(*task));
}

}  // namespace

void prepare_grid_fit() {
  cudaFuncAttributes attributes{};
  cuda::check(cudaFuncGetAttributes(&attributes, grid_fit_kernel));
}

void launch_grid_fit(const FitTask* task, int blocks, std::byte* exchange, cudaStream_t stream) {
  void* arguments[] = {static_cast<void*>(&task), static_cast<void*>(&exchange)};
  cuda::check(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(grid_fit_kernel),
                                          std::min(blocks, int{block_threads}), block_threads,
                                          arguments, 0, stream));
}

}  // namespace kiln::snake::gpu
