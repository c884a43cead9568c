// One time step in one pass over memory: 16 bytes a node, and 16 more for each CPML slab it is in.
//
// A block marches a tile of the xy plane along z. Asynchronous copies keep planes arriving in a
// shared-memory ring while earlier ones are computed. Neighbours along x and y come from the ring,
// and those along z from a queue in registers. Boundaries are handled in the same pass, because
// a second pass would cost more bytes than the branches cost time.

#include <cuda_pipeline.h>

#include <algorithm>
#include <cstdlib>

#include "cuda/maths/wave_stencil.hpp"
#include "cuda/runtime/check.hpp"
#include "cuda/wave/cpml.cuh"
#include "cuda/wave/launch.hpp"
#include "cuda/wave/quad.cuh"

#ifndef TQ
#define TQ 16
#endif
#ifndef TR
#define TR 16
#endif
#ifndef AHEAD
#define AHEAD 2
#endif
#ifndef BLOCKS
#define BLOCKS 2
#endif

namespace kiln::wave::gpu {
namespace {

constexpr int tile_quads = TQ;
constexpr int tile_rows = TR;
constexpr int block_threads = tile_quads * tile_rows;
constexpr int blocks_per_multiprocessor = BLOCKS;
constexpr int planes_in_flight = AHEAD;

template <int Radius>
struct SharedTile {
  static constexpr int halo_quads = tile_quads + 2;
  static constexpr int plane_quads = halo_quads * (tile_rows + 2 * Radius);
  static constexpr int pressure_planes = Radius + 1 + planes_in_flight;
  static constexpr int other_planes = 1 + planes_in_flight;

  Quad pressure[pressure_planes][plane_quads];
  Quad before[other_planes][block_threads];
  Quad courant_squared[other_planes][block_threads];
};

/// One thread's share of copying planes into the shared tile. Planes are counted from the first
/// of the block's chunk.
template <int Radius>
class TileLoader {
 public:
  using Tile = SharedTile<Radius>;

  /// Parts of the halo that lie beyond the grid are zeroed here, once, and never copied.
  __device__ TileLoader(const Step& step, Tile& tile, int first_x, int first_y, int first_z)
      : step_(step), tile_(tile), first_(step.layout.index(0, 0, first_z)) {
#pragma unroll
    for (int copy = 0; copy < copies; ++copy) {
      const int slot = copy * block_threads + static_cast<int>(threadIdx.x);
      const int x = first_x + (slot % Tile::halo_quads - 1) * lanes;
      const int y = first_y + slot / Tile::halo_quads - Radius;
      const bool in_grid = x >= 0 && x < step.nodes[0] && y >= 0 && y < step.nodes[1];
      offsets_[copy] =
          slot < Tile::plane_quads && in_grid ? x + y * static_cast<int>(step.layout.row) : -1;
      if (slot < Tile::plane_quads && !in_grid) {
        for (auto& plane : tile.pressure) plane[slot] = {};
      }
    }
  }

  __device__ void request_pressure(int plane) const {
    const float* source = step_.pressure + first_ + plane * step_.layout.plane;
    Quad* target =
        tile_.pressure[static_cast<unsigned>(plane) % Tile::pressure_planes] + threadIdx.x;
#pragma unroll
    for (int copy = 0; copy < copies; ++copy) {
      if (offsets_[copy] >= 0) request(target + copy * block_threads, source + offsets_[copy]);
    }
  }

  /// What the thread's own quad, at `index` in the grid, needs besides the pressure.
  __device__ void request_own(int plane, std::int64_t index) const {
    const unsigned slot = static_cast<unsigned>(plane) % Tile::other_planes;
    request(&tile_.before[slot][threadIdx.x], step_.next + index);
    request(&tile_.courant_squared[slot][threadIdx.x], step_.courant_squared + index);
  }

 private:
  static constexpr int copies = divide_up(Tile::plane_quads, block_threads);

  __device__ static void request(Quad* target, const float* source) {
    __pipeline_memcpy_async(target, source, sizeof(Quad));
  }

  const Step& step_;
  Tile& tile_;
  std::int64_t first_;
  int offsets_[copies];
};

/// Adds one axis's term to the Laplacian, stretched where the quad is in a CPML.
template <int Radius, int Axis, bool Sponge, class Neighbours>
__device__ __forceinline__ void add_axis(const Step& step, const PerAxis<int>& node,
                                         const Neighbours& pressure, Quad& laplacian) {
  Quad second;
#pragma unroll
  for (int lane = 0; lane < lanes; ++lane) {
    second[lane] = second_difference<Radius>([&](int k) { return pressure.at(lane, k); });
  }
  Quad stretched = second;
  if constexpr (!Sponge) {
    absorb_at_face<Radius, Axis, -1>(step, node, pressure, second, stretched);
    absorb_at_face<Radius, Axis, 1>(step, node, pressure, second, stretched);
  }
#pragma unroll
  for (int lane = 0; lane < lanes; ++lane) {
    laplacian[lane] += step.axis_scale[Axis] * stretched[lane];
  }
}

/// The Laplacian of the quad at `centre` in a shared plane.
template <int Radius, bool Sponge>
__device__ __forceinline__ Quad laplacian_at(const Step& step, const PerAxis<int>& node,
                                             const Quad* centre, const Column<Radius>& along_z,
                                             auto fetch) {
  const Quad& own = along_z.quads[Radius];
  Quad laplacian{};
  add_axis<Radius, 0, Sponge>(step, node, Row{centre[-1], own, centre[1]}, laplacian);

  Column<Radius> along_y;
#pragma unroll
  for (int k = -Radius; k <= Radius; ++k) {
    along_y.quads[Radius + k] = k == 0 ? own : centre[k * SharedTile<Radius>::halo_quads];
  }
  add_axis<Radius, 1, Sponge>(step, node, along_y, laplacian);
  fetch();
  add_axis<Radius, 2, Sponge>(step, node, along_z, laplacian);
  return laplacian;
}

template <int Radius, bool Sponge>
__global__ void __launch_bounds__(block_threads, blocks_per_multiprocessor)
    step_kernel(const __grid_constant__ Step step, NodeRange planes, int chunk_planes) {
  using Tile = SharedTile<Radius>;
  extern __shared__ Quad shared_memory[];
  Tile& tile = *reinterpret_cast<Tile*>(shared_memory);

  const int column = static_cast<int>(threadIdx.x % tile_quads);
  const int row = static_cast<int>(threadIdx.x / tile_quads);
  const int first_x = static_cast<int>(blockIdx.x) * tile_quads * lanes;
  const int first_y = static_cast<int>(blockIdx.y) * tile_rows;
  const int first_z = planes.begin + static_cast<int>(blockIdx.z) * chunk_planes;
  const int plane_count = min(chunk_planes, planes.end - first_z);
  const int x = first_x + column * lanes;
  const int y = first_y + row;
  const bool in_grid = x < step.nodes[0] && y < step.nodes[1];
  const int centre = (row + Radius) * Tile::halo_quads + column + 1;
  const std::int64_t first_index = step.layout.index(x, y, first_z);

  const TileLoader<Radius> loader(step, tile, first_x, first_y, first_z);
  const auto request_inputs_of = [&](int plane) {
    if (plane < plane_count) {
      loader.request_pressure(plane + Radius);
      if (in_grid) loader.request_own(plane, first_index + plane * step.layout.plane);
    }
    __pipeline_commit();
  };

  // Fill the pipeline and the queue.
#pragma unroll
  for (int plane = 0; plane < Radius; ++plane) loader.request_pressure(plane);
#pragma unroll
  for (int plane = 0; plane < planes_in_flight; ++plane) request_inputs_of(plane);
  Column<Radius> along_z{};
  Quad decay_xy{};
  if (in_grid) {
#pragma unroll
    for (int k = -Radius; k < Radius; ++k) {
      along_z.quads[Radius + k + 1] =
          load_constant(step.pressure + first_index + k * step.layout.plane);
    }
    if constexpr (Sponge) {
#pragma unroll
      for (int lane = 0; lane < lanes; ++lane) {
        decay_xy[lane] = step.decay[0][x + lane] * step.decay[1][y];
      }
    }
  }

#pragma unroll 1
  for (unsigned plane = 0; plane < static_cast<unsigned>(plane_count); ++plane) {
    __pipeline_wait_prior(planes_in_flight - 1);
    __syncthreads();
    request_inputs_of(static_cast<int>(plane) + planes_in_flight);
    if (!in_grid) continue;

    // Advance the queue.
#pragma unroll
#ifdef RING
    for (int k = 0; k < Radius; ++k) along_z.quads[k] = along_z.quads[k + 1];
    along_z.quads[Radius] = tile.pressure[plane % Tile::pressure_planes][centre];
    const auto fetch = [&] {
#pragma unroll
      for (int k = 1; k <= Radius; ++k)
        along_z.quads[Radius + k] = tile.pressure[(plane + k) % Tile::pressure_planes][centre];
    };
#else
    for (int k = 0; k < 2 * Radius; ++k) along_z.quads[k] = along_z.quads[k + 1];
    along_z.quads[2 * Radius] = tile.pressure[(plane + Radius) % Tile::pressure_planes][centre];
    const auto fetch = [] {};
#endif

    // Update.
    const int z = first_z + static_cast<int>(plane);
    const float decay_z = Sponge ? __ldg(step.decay[2] + z) : 1;
    const Quad laplacian = laplacian_at<Radius, Sponge>(
        step, {x, y, z}, &tile.pressure[plane % Tile::pressure_planes][centre], along_z, fetch);
    const Quad before = tile.before[plane % Tile::other_planes][threadIdx.x];
    const Quad courant_squared = tile.courant_squared[plane % Tile::other_planes][threadIdx.x];
    Quad next;
#pragma unroll
    for (int lane = 0; lane < lanes; ++lane) {
      const float now = along_z.at(lane, 0);
      next[lane] = Sponge ? damped_leapfrog(now, before[lane], courant_squared[lane],
                                            laplacian[lane], decay_xy[lane] * decay_z)
                          : leapfrog(now, before[lane], courant_squared[lane], laplacian[lane]);
    }

    // Store.
    store(step.next + first_index + plane * step.layout.plane, next);
    if (step.free_surface && z > 0 && z <= max_radius) {
      store(step.next + step.layout.index(x, y, -z), {-next[0], -next[1], -next[2], -next[3]});
    }
  }
}

struct Variant {
  void (*kernel)(Step, NodeRange, int);
  int shared_bytes;
};

Variant variant_for(int radius, bool sponge) {
  return with_radius(radius, [&](auto constant) {
    constexpr int Radius = decltype(constant)::value;
    return Variant{sponge ? step_kernel<Radius, true> : step_kernel<Radius, false>,
                   sizeof(SharedTile<Radius>)};
  });
}

int choose_chunk_planes(int tiles, int planes, int resident_blocks) {
  if (const char* forced = std::getenv("CHUNK")) return std::atoi(forced);
  return std::clamp(tiles * planes / resident_blocks + 1, 4, 64);
}

}  // namespace

int prepare_step(int radius, bool sponge, int multiprocessors) {
  const Variant variant = variant_for(radius, sponge);
  cuda::check(cudaFuncSetAttribute(variant.kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   variant.shared_bytes));
  int blocks = 0;
  cuda::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, variant.kernel, block_threads,
                                                            variant.shared_bytes));
  return blocks * multiprocessors;
}

void launch_step(const Step& step, NodeRange planes, int resident_blocks, cudaStream_t stream) {
  const Variant variant = variant_for(step.radius, step.decay[0] != nullptr);
  const int tiles_x = divide_up(step.nodes[0], tile_quads * lanes);
  const int tiles_y = divide_up(step.nodes[1], tile_rows);
  const int chunk_planes = choose_chunk_planes(tiles_x * tiles_y, planes.size(), resident_blocks);
  const dim3 blocks(tiles_x, tiles_y, divide_up(planes.size(), chunk_planes));
  variant.kernel<<<blocks, block_threads, variant.shared_bytes, stream>>>(step, planes,
                                                                          chunk_planes);
  cuda::check(cudaGetLastError());
}

}  // namespace kiln::wave::gpu
