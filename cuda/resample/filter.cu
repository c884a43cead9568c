// A polyphase bank as a banded matrix product. A block multiplies 128 rows of one channel by one
// tile of 64 columns, and walks along the tile's window in chunks, copying the next while it works
// on this one. Each warp owns 16 columns and skips the taps where they are all zero. Each thread
// keeps 8 x 8 sums, which makes four multiply-adds of every number it reads from shared memory.
// Tensor cores are not used, since TF32 would leave errors of -63 dB.

#include <cuda_pipeline_primitives.h>

#include "cuda/resample/launch.hpp"
#include "cuda/runtime/check.hpp"

namespace kiln::resample::gpu {
namespace {

constexpr int warp_columns = 16;
constexpr int threads = 32 * tile_columns / warp_columns;
constexpr int own = 8;  ///< A thread's rows, and its columns.
constexpr int row_stride = tile_rows / own;

/// What one instruction moves.
template <class Real>
struct alignas(16) Pack {
  static constexpr int size = 16 / sizeof(Real);
  Real value[size];
};

/// Rows are padded by a pack, so that neighbouring ones start in different banks.
template <class Real>
struct Chunk {
  static constexpr int packs = 8;
  static constexpr int taps = packs * Pack<Real>::size;
  Pack<Real> samples[tile_rows][packs + 1];
  Pack<Real> weights[taps][tile_columns / Pack<Real>::size];
};

/// A thread block's rows in one channel: `place + row * stride + i` among `count` samples.
template <class Real>
struct Rows {
  Real* samples;
  int count;
  int place;
  int stride;
  bool packed;  ///< Every pack is aligned, and wholly inside or outside.

  __device__ bool holds(int at) const {
    return static_cast<unsigned>(at) < static_cast<unsigned>(count);
  }
};

template <class Real>
__device__ Rows<Real> rows_of(Block<Real> block, int channel, std::int64_t corner, int stride) {
  // A long delay can put a tile further from the input than 32 bits reach.
  constexpr std::int64_t far = 1 << 30;
  return {block.channel(channel), static_cast<int>(block.range.count),
          static_cast<int>(max(-far, min(corner - block.range.first, far))), stride,
          (block.range.first | block.range.count) % Pack<Real>::size == 0};
}

/// Copies a chunk's samples a `Unit` at a time.
template <class Unit, class Real>
__device__ void copy_samples(Chunk<Real>& chunk, const Rows<const Real>& rows, int tap) {
  constexpr int units = Chunk<Real>::taps * sizeof(Real) / sizeof(Unit);
  const int unit = threadIdx.x % units;
  const int top = threadIdx.x / units;
  const int first = rows.place + tap + unit * (Chunk<Real>::taps / units);
#pragma unroll 4
  for (int i = 0; i < tile_rows; i += threads / units) {
    Unit* target = reinterpret_cast<Unit*>(chunk.samples[top + i]) + unit;
    const int place = first + (top + i) * rows.stride;
    if (rows.holds(place)) {
      __pipeline_memcpy_async(target, rows.samples + place, sizeof(Unit));
    } else {
      *target = {};
    }
  }
}

template <class Real>
__device__ void start_copy(Chunk<Real>& chunk, const Real* weights, const Rows<const Real>& rows,
                           int tap) {
  rows.packed ? copy_samples<Pack<Real>>(chunk, rows, tap) : copy_samples<Real>(chunk, rows, tap);
  const auto* source = reinterpret_cast<const Pack<Real>*>(weights + tap * tile_columns);
#pragma unroll
  for (int i = 0; i < Chunk<Real>::packs * tile_columns; i += threads) {
    __pipeline_memcpy_async(reinterpret_cast<Pack<Real>*>(chunk.weights) + i + threadIdx.x,
                            source + i + threadIdx.x, sizeof(Pack<Real>));
  }
  __pipeline_commit();
}

/// A thread's sums. It has every other pack of its warp's columns, from `first_pack` on, so that a
/// pair of threads writes whole sectors of memory.
template <class Real>
struct Sums {
  static constexpr int size = Pack<Real>::size;
  int first_row;
  int first_pack;
  Pack<Real> packs[own][own / size];

  /// Adds the taps of one pack.
  __device__ void add(const Chunk<Real>& chunk, int pack) {
    Pack<Real> samples[own];
#pragma unroll
    for (int i = 0; i < own; ++i) samples[i] = chunk.samples[first_row + i * row_stride][pack];
#pragma unroll
    for (int tap = 0; tap < size; ++tap) {
#pragma unroll
      for (int j = 0; j < own / size; ++j) {
        const Pack<Real> weights = chunk.weights[pack * size + tap][first_pack + 2 * j];
#pragma unroll
        for (int i = 0; i < own * size; ++i) {
          packs[i / size][j].value[i % size] +=
              samples[i / size].value[tap] * weights.value[i % size];
        }
      }
    }
  }

  /// Adds the sums of `part`, which starts again from zero.
  __device__ void take(Sums& part) {
#pragma unroll
    for (int i = 0; i < own; ++i) {
#pragma unroll
      for (int j = 0; j < own; ++j) {
        packs[i][j / size].value[j % size] += part.packs[i][j / size].value[j % size];
        part.packs[i][j / size].value[j % size] = 0;
      }
    }
  }

  /// Only the tile's first `columns` are outputs.
  __device__ void store(const Rows<Real>& rows, int columns) const {
#pragma unroll
    for (int i = 0; i < own; ++i) {
#pragma unroll
      for (int j = 0; j < own / size; ++j) {
        const int column = (first_pack + 2 * j) * size;
        const int place = rows.place + (first_row + i * row_stride) * rows.stride + column;
        if (column >= columns) continue;
        if (rows.packed) {
          if (rows.holds(place)) *reinterpret_cast<Pack<Real>*>(rows.samples + place) = packs[i][j];
          continue;
        }
#pragma unroll
        for (int k = 0; k < size; ++k) {
          if (rows.holds(place + k)) rows.samples[place + k] = packs[i][j].value[k];
        }
      }
    }
  }
};

/// A running float32 sum over a longer span would round too often while it is large.
constexpr int longest_running_span = 416;
template <class Real>
constexpr bool single = sizeof(Real) == sizeof(float);

/// `ByChunks` sums each chunk apart and adds that to a total, which takes twice the registers.
template <class Real, bool ByChunks>
__global__ void __launch_bounds__(threads, single<Real> && !ByChunks ? 3 : 2)
    filter(Bank<Real> bank, Block<const Real> input, Block<Real> output, std::int64_t first_row,
           int row_blocks) {
  extern __shared__ float4 storage[];
  auto* chunks = reinterpret_cast<Chunk<Real>*>(storage);
  constexpr int taps = Chunk<Real>::taps;
  constexpr int size = Pack<Real>::size;

  const int left = blockIdx.x % bank.tiles * tile_columns;
  const int channel = blockIdx.x / bank.tiles / row_blocks;
  const std::int64_t top = first_row + blockIdx.x / bank.tiles % row_blocks * tile_rows;
  const std::int64_t start = bank.tile_start(left);
  const auto samples = rows_of(input, channel, top * bank.inputs + start, bank.inputs);
  const Real* weights = bank.weights + left * bank.span;
  int tap = bank.split;
  start_copy(chunks[0], weights, samples, tap);

  const int warp_left = threadIdx.x / 32 * warp_columns;
  const int lane = threadIdx.x % 32;
  const int band_first = static_cast<int>(bank.first_input(left + warp_left) - start);
  const int band_end =
      static_cast<int>(bank.first_input(left + warp_left + warp_columns - 1) - start) + bank.taps;
  Sums<Real> sums{lane / 2, warp_left / size + lane % 2};
  Sums<Real> totals = sums;
  for (int step = 0; step < bank.span / taps; ++step) {
    __pipeline_wait_prior(0);
    __syncthreads();
    const int next = tap + taps < bank.span ? tap + taps : 0;
    if (next != bank.split) start_copy(chunks[(step + 1) % 2], weights, samples, next);
    const int end = min(band_end - tap, taps);
    if (band_first <= tap && end == taps) {
      // Two packs at a time hide the wait for shared memory.
#pragma unroll 2
      for (int pack = 0; pack < Chunk<Real>::packs; ++pack) sums.add(chunks[step % 2], pack);
    } else {
#pragma unroll 1
      for (int pack = max(band_first - tap, 0) / size; pack * size < end; ++pack) {
        sums.add(chunks[step % 2], pack);
      }
    }
    if (ByChunks && band_first < tap + taps && end > 0) totals.take(sums);
    tap = next;
  }
  const auto results = rows_of(output, channel, top * bank.outputs + left, bank.outputs);
  (ByChunks ? totals : sums).store(results, bank.outputs - left);
}

}  // namespace

template <class Real>
void FilterKernel<Real>::load() {
  for (const auto kernel : {filter<Real, false>, filter<Real, single<Real>>}) {
    cuda::check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                     2 * sizeof(Chunk<Real>)));
  }
}

template <class Real>
void FilterKernel<Real>::launch(const Bank<Real>& bank, Block<const Real> input, Block<Real> output,
                                cudaStream_t stream) {
  const Range rows = bank.rows(output.range);
  const int row_blocks = divide_up(static_cast<int>(rows.count), tile_rows);
  const auto kernel =
      bank.span > longest_running_span ? filter<Real, single<Real>> : filter<Real, false>;
  kernel<<<bank.tiles * row_blocks * output.channels, threads, 2 * sizeof(Chunk<Real>), stream>>>(
      bank, input, output, rows.first, row_blocks);
  cuda::check(cudaGetLastError());
}

template struct FilterKernel<float>;
template struct FilterKernel<double>;

}  // namespace kiln::resample::gpu
