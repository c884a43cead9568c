#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#include "cuda/maths/snake_fit.hpp"

// The snake's kernels. Each call queues work on the stream and returns. Tasks are in GPU memory.
namespace kiln::snake::gpu {

/// Each loads its kernel now, and not inside the first launch.
void prepare_prefix_sums();
void prepare_block_fits();
void prepare_grid_fit();

void launch_prefix_sums(const FitTask* tasks, int count, int most_rows, cudaStream_t stream);

/// A block for each snake.
void launch_block_fits(const FitTask* tasks, int count, cudaStream_t stream);

/// The blocks of a grid add up their values through this much memory each.
inline constexpr std::size_t exchange_bytes = 128;

/// One snake on many blocks, at most one for each multiprocessor.
void launch_grid_fit(const FitTask* task, int blocks, std::byte* exchange, cudaStream_t stream);

}  // namespace kiln::snake::gpu
