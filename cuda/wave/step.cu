// One time step in one pass over memory: 16 bytes a node, and 16 more for each CPML slab it is in.
//
// A block marches a tile of the xy plane along z. Asynchronous copies keep planes arriving in a
// shared-memory ring while earlier ones are computed. Neighbours come from the ring, but for the
// planes behind, which are a queue in registers. Boundaries are handled in the same pass, because
// a second pass would cost more bytes than the branches cost time.

#include <cuda_pipeline.h>

#include <algorithm>

#include "cuda/maths/wave_stencil.hpp"
#include "cuda/runtime/check.hpp"
#include "cuda/wave/cpml.cuh"
#include "cuda/wave/launch.hpp"
#include "cuda/wave/quad.cuh"

namespace kiln::wave::gpu {
namespace {

// A tile of 64 x 16 nodes. Wider or larger ones leave too few blocks to hide each other's waits.
constexpr int tile_quads = 16;
constexpr int tile_rows = 16;
constexpr int block_threads = tile_quads * tile_rows;
// This allows 128 registers, which the CPML needs at order 8.
constexpr int blocks_per_multiprocessor = 2;
constexpr int planes_in_flight = 2;

template <int Radius>
struct SharedTile {
  static constexpr int halo_quads = tile_quads + 2;
  static constexpr int plane_quads = halo_quads * (tile_rows + 2 * Radius);
  static constexpr int pressure_planes = Radius + 1 + planes_in_flight;
  static constexpr int other_planes = 1 + planes_in_flight;

  Quad pressure[pressure_planes][plane_quads];
  Quad before[other_planes][block_threads];
  Quad courant_squared[other_planes][block_threads];

  __device__ Quad* pressure_at(unsigned plane) { return pressure[plane % pressure_planes]; }
  __device__ Quad& own_before(unsigned plane) { return before[plane % other_planes][threadIdx.x]; }
  __device__ Quad& own_courant_squared(unsigned plane) {
    return courant_squared[plane % other_planes][threadIdx.x];
  }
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
    Quad* target = tile_.pressure_at(plane) + threadIdx.x;
#pragma unroll
    for (int copy = 0; copy < copies; ++copy) {
      if (offsets_[copy] >= 0) request(target + copy * block_threads, source + offsets_[copy]);
    }
  }

  /// What the thread's own quad, at `index` in the grid, needs besides the pressure.
  __device__ void request_own(int plane, std::int64_t index) const {
    request(&tile_.own_before(plane), step_.next + index);
    request(&tile_.own_courant_squared(plane), step_.courant_squared + index);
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

/// The Laplacian of the quad at `centre` in a plane of the tile. `behind` ends with that quad.
template <int Radius, bool Sponge>
__device__ __forceinline__ Quad laplacian_at(const Step& step, const PerAxis<int>& node,
                                             SharedTile<Radius>& tile, int plane, int centre,
                                             const Quad (&behind)[Radius + 1]) {
  const Quad* here = tile.pressure_at(plane) + centre;
  Quad laplacian{};
  add_axis<Radius, 0, Sponge>(step, node, Row{here[-1], behind[Radius], here[1]}, laplacian);

  Column<Radius> along_y;
  along_y.quads[Radius] = behind[Radius];
#pragma unroll
  for (int k = 1; k <= Radius; ++k) {
    along_y.quads[Radius - k] = here[-k * SharedTile<Radius>::halo_quads];
    along_y.quads[Radius + k] = here[k * SharedTile<Radius>::halo_quads];
  }
  add_axis<Radius, 1, Sponge>(step, node, along_y, laplacian);

  Column<Radius> along_z;
#pragma unroll
  for (int k = 0; k <= Radius; ++k) along_z.quads[k] = behind[k];
#pragma unroll
  for (int k = 1; k <= Radius; ++k) along_z.quads[Radius + k] = tile.pressure_at(plane + k)[centre];
  add_axis<Radius, 2, Sponge>(step, node, along_z, laplacian);
  return laplacian;
}

/// The sponge's factors that stay the same along z.
__device__ __forceinline__ Quad decay_in_plane(const Step& step, int x, int y) {
  Quad decay;
#pragma unroll
  for (int lane = 0; lane < lanes; ++lane) decay[lane] = step.decay[0][x + lane] * step.decay[1][y];
  return decay;
}

template <bool Sponge>
__device__ __forceinline__ Quad next_pressure(const Quad& now, Quad before, Quad courant_squared,
                                              const Quad& laplacian, const Quad& decay_xy,
                                              float decay_z) {
  Quad next;
#pragma unroll
  for (int lane = 0; lane < lanes; ++lane) {
    next[lane] = Sponge ? damped_leapfrog(now[lane], before[lane], courant_squared[lane],
                                          laplacian[lane], decay_xy[lane] * decay_z)
                        : leapfrog(now[lane], before[lane], courant_squared[lane], laplacian[lane]);
  }
  return next;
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
  Quad behind[Radius + 1]{};
  Quad decay_xy{};
  if (in_grid) {
#pragma unroll
    for (int k = -Radius; k < 0; ++k) {
      behind[Radius + k + 1] = load_constant(step.pressure + first_index + k * step.layout.plane);
    }
    if constexpr (Sponge) decay_xy = decay_in_plane(step, x, y);
  }

#pragma unroll 1
  for (int plane = 0; plane < plane_count; ++plane) {
    __pipeline_wait_prior(planes_in_flight - 1);
    __syncthreads();
    request_inputs_of(plane + planes_in_flight);
    if (!in_grid) continue;

    // Advance the queue.
#pragma unroll
    for (int k = 0; k < Radius; ++k) behind[k] = behind[k + 1];
    behind[Radius] = tile.pressure_at(plane)[centre];

    // Update.
    const int z = first_z + plane;
    const float decay_z = Sponge ? __ldg(step.decay[2] + z) : 1;
    const Quad laplacian =
        laplacian_at<Radius, Sponge>(step, {x, y, z}, tile, plane, centre, behind);
    const Quad next =
        next_pressure<Sponge>(behind[Radius], tile.own_before(plane),
                              tile.own_courant_squared(plane), laplacian, decay_xy, decay_z);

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
  return with_radius(radius, [&]<int Radius>(std::integral_constant<int, Radius>) {
    return Variant{sponge ? step_kernel<Radius, true> : step_kernel<Radius, false>,
                   sizeof(SharedTile<Radius>)};
  });
}

/// Short chunks keep blocks in step and the chip full to the end, but each reads 2R planes of its
/// neighbours'. Those are still in L2 if a whole plane's tiles run at once, and otherwise are not.
int choose_chunk_planes(const Step& step, std::int64_t tiles, int planes, int resident_blocks) {
  constexpr int shortest = 2;
  int longest = 2 * tiles <= resident_blocks ? 8 : 8 + step.radius;
  if (tiles > resident_blocks) longest = 32;
  return static_cast<int>(std::clamp<std::int64_t>(
      divide_up<std::int64_t>(tiles * planes, resident_blocks), shortest, longest));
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
  const int chunk_planes =
      choose_chunk_planes(step, std::int64_t{tiles_x} * tiles_y, planes.size(), resident_blocks);
  const dim3 blocks(tiles_x, tiles_y, divide_up(planes.size(), chunk_planes));
  variant.kernel<<<blocks, block_threads, variant.shared_bytes, stream>>>(step, planes,
                                                                          chunk_planes);
  cuda::check(cudaGetLastError());
}

}  // namespace kiln::wave::gpu
