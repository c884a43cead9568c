#include <cub/warp/warp_scan.cuh>

#include "cuda/runtime/check.hpp"
#include "cuda/snake/launch.hpp"

namespace kiln::snake::gpu {
namespace {

constexpr int warp_size = 32;
constexpr int block_rows = 8;

// A warp walks along each row. Rows are many, so they fill the chip with no barrier at all.
__global__ void prefix_sums_kernel(const FitTask* tasks) {
  using Scan = cub::WarpScan<RowSum>;
  __shared__ Scan::TempStorage scratch[block_rows];
  const LevelView levels = tasks[blockIdx.y].levels;
  const PrefixSums prefix = tasks[blockIdx.y].prefix;
  const int lane = static_cast<int>(threadIdx.x);
  const int y = static_cast<int>(blockIdx.x * block_rows + threadIdx.y);
  if (y >= levels.height) return;

  const auto read = [&](int x) {
    return x < levels.width ? levels.at(std::int64_t{y} * levels.width + x) : levels.missing;
  };
  const auto plus = [](const RowSum& a, const RowSum& b) { return a + b; };
  RowSum before;
  std::uint32_t level = read(lane);
  for (int first = 0; first <= levels.width; first += warp_size) {
    const int x = first + lane;
    const RowSum own = RowSum::of(level, levels.missing, prefix.squares());
    level = read(x + warp_size);
    RowSum left;
    RowSum all;
    Scan(scratch[threadIdx.y]).ExclusiveScan(own, left, before, plus, all);
    if (x <= levels.width) prefix.set(x, y, left);
    before = before + all;
  }
}

}  // namespace

void prepare_prefix_sums() {
  cudaFuncAttributes attributes{};
  cuda::check(cudaFuncGetAttributes(&attributes, prefix_sums_kernel));
}

void launch_prefix_sums(const FitTask* tasks, int count, int most_rows, cudaStream_t stream) {
  const dim3 blocks(divide_up(most_rows, block_rows), count);
  prefix_sums_kernel<<<blocks, dim3(warp_size, block_rows), 0, stream>>>(tasks);
  cuda::check(cudaGetLastError());
}

}  // namespace kiln::snake::gpu
