#include <cub/block/block_reduce.cuh>

#include "cuda/mc/sessions.hpp"
#include "cuda/runtime/check.hpp"

namespace kiln::mc {
namespace {

constexpr int threads = 512;

/// Counts in shared memory for whichever bins come first. There are too many bins to hold all, but
/// a field's values crowd into few, where atomics on global memory would queue.
struct BinCache {
  static constexpr int slot_bits = 11;
  static constexpr int slots = 1 << slot_bits;
  static constexpr int vacant = 0;  ///< No offset falls in bin 0.

  int bins[slots];
  Word counts[slots];

  __device__ void clear() {
    for (auto slot = threadIdx.x; slot < slots; slot += threads) {
      bins[slot] = vacant;
      counts[slot] = 0;
    }
  }

  __device__ void count(int bin, DoubleWord* table) {
    const Word slot = static_cast<Word>(bin) * 0x9E3779B9 >> (32 - slot_bits);
    const int owner = atomicCAS(&bins[slot], vacant, bin);
    if (owner == vacant || owner == bin) {
      atomicAdd(&counts[slot], 1);
    } else {
      atomicAdd(&table[bin], 1);
    }
  }

  __device__ void flush(DoubleWord* table) const {
    for (auto slot = threadIdx.x; slot < slots; slot += threads) {
      if (counts[slot] > 0) atomicAdd(&table[bins[slot]], counts[slot]);
    }
  }
};

// A block takes one column of one chunk.
__global__ void __launch_bounds__(threads)
    tally_chunks(SessionTable table, int rows, int tiers, SessionTally tally) {
  using Reduce = cub::BlockReduce<Moments, threads>;
  __shared__ Reduce::TempStorage scratch;
  __shared__ BinCache cache;
  const int column = static_cast<int>(blockIdx.y);
  const bool binned = column < SessionTable::fields;
  DoubleWord* bins = tally.bins + (binned ? column : 0) * OffsetBins::count;
  cache.clear();
  __syncthreads();

  const int first = static_cast<int>(blockIdx.x) * SessionTally::chunk;
  const int end = min(first + SessionTally::chunk, rows);
  const double origin = tally.origins[column];
  Moments moments;
  for (int row = first + static_cast<int>(threadIdx.x); row < end; row += threads) {
    const double offset = table.value(column, row, tiers) - origin;
    moments.add(offset);
    if (binned) cache.count(OffsetBins::bin(offset), bins);
  }
  __syncthreads();
  cache.flush(bins);
  moments = Reduce(scratch).Sum(moments);
  if (threadIdx.x == 0) tally.moments[blockIdx.x * gridDim.y + column] = moments;
}

}  // namespace

void launch_tally(const SessionTable& table, int rows, int tiers, const SessionTally& tally,
                  cudaStream_t stream) {
  const dim3 blocks(divide_up(rows, SessionTally::chunk), SessionTable::fields + tiers);
  tally_chunks<<<blocks, threads, 0, stream>>>(table, rows, tiers, tally);
  cuda::check(cudaGetLastError());
}

}  // namespace kiln::mc
