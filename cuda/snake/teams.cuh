#pragma once

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/block/block_reduce.cuh>

#include "cuda/snake/launch.hpp"

// The GPU's teams: see snake_team.hpp.
namespace kiln::snake::gpu {

namespace cg = cooperative_groups;

/// One block or, with `WholeGrid`, all blocks of a cooperative launch.
template <int Threads, bool WholeGrid>
class GpuTeam {
 public:
  static constexpr int lanes = 32;

  __device__ explicit GpuTeam(std::byte* exchange = nullptr) : exchange_(exchange) {}

  __device__ static int groups() { return blocks() * (Threads / lanes); }
  __device__ static bool leads() { return rank() == 0; }
  __device__ static int lane() { return static_cast<int>(threadIdx.x % lanes); }

  template <class Body>
  __device__ __forceinline__ static void each(int count, const Body& body) {
    for (int i = group() * lanes + lane(); i < count; i += groups() * lanes) body(i);
  }
  template <class Body>
  __device__ __forceinline__ static void each_group(int count, const Body& body) {
    for (int i = group(); i < count; i += groups()) body(i);
  }
  template <class Body>
  __device__ __forceinline__ static void spread(int count, int /*cost*/, const Body& body) {
    each_group(count, body);
  }

  __device__ static void sync() {
    if constexpr (WholeGrid) {
      cg::this_grid().sync();
    } else {
      __syncthreads();
    }
  }
  __device__ static void sync_group() { __syncwarp(); }

  template <class T>
  __device__ __forceinline__ T combine(const T& value) {
    const T in_block = combine_block(value);
    if constexpr (WholeGrid) {
      // Two sets of slots take turns, so that a fast block never overwrites what a slow one reads.
      static_assert(2 * sizeof(T) <= exchange_bytes);
      turn_ = exchange_bytes / 2 - turn_;
      const auto slot = [&](unsigned block) {
        return reinterpret_cast<T*>(exchange_ + block * exchange_bytes + turn_);
      };
      if (threadIdx.x == 0) *slot(blockIdx.x) = in_block;
      sync();
      return combine_block(threadIdx.x < gridDim.x ? *slot(threadIdx.x) : T{});
    } else {
      return in_block;
    }
  }
  template <class T>
  __device__ static T combine_group(const T& value) {
    return cg::reduce(cg::tiled_partition<lanes>(cg::this_thread_block()), value, Plus<T>());
  }
  __device__ static unsigned ballot(bool flag) { return __ballot_sync(~0U, flag); }

  __device__ static void add(std::uint64_t& sum, std::uint64_t value) {
    __builtin_assume(__isGlobal(&sum));
    atomicAdd(reinterpret_cast<unsigned long long*>(&sum), value);
  }
  __device__ static void lower(int& bound, int value) {
    __builtin_assume(__isGlobal(&bound));
    atomicMin(&bound, value);
  }
  __device__ static void raise(int& bound, int value) {
    __builtin_assume(__isGlobal(&bound));
    atomicMax(&bound, value);
  }

 private:
  template <class T>
  struct Plus {
    __device__ T operator()(const T& a, const T& b) const { return a + b; }
  };

  __device__ static int blocks() { return WholeGrid ? static_cast<int>(gridDim.x) : 1; }
  __device__ static int rank() { return group() * lanes + lane(); }
  /// Neighbouring groups are in different blocks, so that a short loop uses all multiprocessors.
  __device__ static int group() {
    return static_cast<int>(threadIdx.x / lanes * blocks() + (WholeGrid ? blockIdx.x : 0));
  }

  template <class T>
  __device__ __forceinline__ static T combine_block(const T& value) {
    using Reduce = cub::BlockReduce<T, Threads>;
    __shared__ typename Reduce::TempStorage scratch;
    __shared__ cub::Uninitialized<T> result;
    const T sum = Reduce(scratch).Reduce(value, Plus<T>());
    if (threadIdx.x == 0) result.Alias() = sum;
    __syncthreads();
    return result.Alias();
  }

  std::byte* exchange_;
  unsigned turn_ = 0;
};

/// The task is read throughout the run, and is too large for registers.
__device__ inline const FitTask& share_task(const FitTask& task) {
  __shared__ cub::Uninitialized<FitTask> shared;
  if (threadIdx.x == 0) shared.Alias() = task;
  __syncthreads();
  return shared.Alias();
}

}  // namespace kiln::snake::gpu
