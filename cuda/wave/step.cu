// One time step in one pass over memory: 16 bytes a node, and 16 more for each CPML slab it is in.
//
// A block marches a tile of the xy plane along z. Asynchronous copies keep planes arriving in a
// shared-memory ring while earlier ones are computed. Neighbours come from the ring, but for the
// planes behind, which are a queue in registers. Boundaries are handled in the same pass, because
// a second pass would cost more bytes than the branches cost time.

#include <cuda_pipeline.h>

#include <algorithm>

#include "cuda/runtime/check.hpp"
#include "cuda/wave/cpml.cuh"
#include "cuda/wave/launch.hpp"
#include "cuda/wave/update.cuh"

namespace kiln::wave::gpu {
namespace {

// A tile of 32 x 32 nodes, which also fits each side of a CPML shell. Larger ones leave too few
// blocks to hide each other's waits.
constexpr int tile_quads = 8;
constexpr int tile_rows = 32;
constexpr int block_threads = tile_quads * tile_rows;
// This allows 128 registers, which the CPML needs at order 8.
constexpr int blocks_per_multiprocessor = 2;
constexpr int planes_in_flight = 2;

/// A block's work: one tile of a box, over a chunk of its planes.
struct Chunk {
  NodeBox box;
  int first_x;
  int first_y;
  NodeRange planes;
};

/// How boxes are dealt out to blocks. One launch for all of them leaves no gaps between.
struct Chunks {
  NodeBox boxes[max_boxes];
  int end_block[max_boxes];
  int planes;

  __host__ __device__ static int tiles_x(const NodeBox& box) {
    return divide_up(box[0].size(), tile_quads * lanes);
  }
  __host__ __device__ static int tiles(const NodeBox& box) {
    return tiles_x(box) * divide_up(box[1].size(), tile_rows);
  }

  __device__ Chunk of(int block) const {
    int index = 0;
    while (block >= end_block[index]) ++index;
    if (index > 0) block -= end_block[index - 1];
    const NodeBox& box = boxes[index];
    const int tile = block % tiles(box);
    const int first_z = box[2].begin + block / tiles(box) * planes;
    return {box,
            box[0].begin + tile % tiles_x(box) * tile_quads * lanes,
            box[1].begin + tile / tiles_x(box) * tile_rows,
            {first_z, min(first_z + planes, box[2].end)}};
  }
};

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

  /// Parts of the tile that lie beyond the grid, or are not needed, are zeroed and never copied.
  __device__ TileLoader(const Step& step, Tile& tile, const Chunk& chunk, int own_x, int own_y)
      : step_(step),
        tile_(tile),
        first_z_(chunk.planes.begin),
        courant_offset_(courant_offset(step, own_x, own_y)) {
    const NodeRange columns = chunk.box[0].widened(lanes).within({0, step.nodes[0]});
    const NodeRange rows = chunk.box[1].widened(Radius).within({0, step.nodes[1]});
#pragma unroll
    for (int copy = 0; copy < copies; ++copy) {
      const int slot = copy * block_threads + static_cast<int>(threadIdx.x);
      const int x = chunk.first_x + (slot % Tile::halo_quads - 1) * lanes;
      const int y = chunk.first_y + slot / Tile::halo_quads - Radius;
      const bool needed = columns.contains(x) && rows.contains(y);
      offsets_[copy] =
          slot < Tile::plane_quads && needed ? x + y * static_cast<int>(step.layout.row) : -1;
      if (slot < Tile::plane_quads && !needed) {
        for (auto& plane : tile.pressure) plane[slot] = {};
      }
    }
  }

  __device__ void request_pressure(int plane) const {
    const float* source = step_.pressure + step_.layout.index(0, 0, first_z_ + plane);
    Quad* target = tile_.pressure_at(plane) + threadIdx.x;
#pragma unroll
    for (int copy = 0; copy < copies; ++copy) {
      if (offsets_[copy] >= 0) request(target + copy * block_threads, source + offsets_[copy]);
    }
  }

  /// What the thread's own quad, at `index` in the grid, needs besides the pressure.
  __device__ void request_own(int plane, std::int64_t index) const {
    request(&tile_.own_before(plane), step_.before + index);
    const int z = step_.model[2].nearest(first_z_ + plane);
    request(&tile_.own_courant_squared(plane),
            step_.courant_squared + step_.layout.index(0, 0, z) + courant_offset_);
  }

 private:
  static constexpr int copies = divide_up(Tile::plane_quads, block_threads);

  /// In an absorbing layer, quads share the innermost copy of their values, which stays in L2.
  __device__ static int courant_offset(const Step& step, int x, int y) {
    const int lowest = (step.model[0].begin + 1) / lanes * lanes - lanes;
    const int highest = round_up(step.model[0].end - 1, lanes);
    const bool padded = x + lanes > step.nodes[0];
    return (padded ? x : min(max(x, lowest), highest)) +
           step.model[1].nearest(y) * static_cast<int>(step.layout.row);
  }

  __device__ static void request(Quad* target, const float* source) {
    __pipeline_memcpy_async(target, source, sizeof(Quad));
  }

  const Step& step_;
  Tile& tile_;
  int first_z_;
  int courant_offset_;
  int offsets_[copies];
};

/// Adds one axis's term to the Laplacian, stretched where the quad is in a CPML.
template <int Radius, int Axis, bool Sponge, class Neighbours>
__device__ __forceinline__ void add_axis(const Step& step, const PerAxis<int>& node,
                                         const Neighbours& pressure, Quad& laplacian) {
  const Quad second = second_differences<Radius>(pressure);
  Quad stretched = second;
  if constexpr (!Sponge) {
    absorb_at_face<Radius, Axis, -1>(step, node, pressure, second, stretched);
    absorb_at_face<Radius, Axis, 1>(step, node, pressure, second, stretched);
  }
  add_scaled(step.axis_scale[Axis], stretched, laplacian);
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

template <int Radius, bool Sponge>
__global__ void __launch_bounds__(block_threads, blocks_per_multiprocessor)
    step_kernel(const __grid_constant__ Step step, const __grid_constant__ Chunks chunks) {
  using Tile = SharedTile<Radius>;
  extern __shared__ Quad shared_memory[];
  Tile& tile = *reinterpret_cast<Tile*>(shared_memory);

  const int column = static_cast<int>(threadIdx.x % tile_quads);
  const int row = static_cast<int>(threadIdx.x / tile_quads);
  const Chunk chunk = chunks.of(static_cast<int>(blockIdx.x));
  const int first_z = chunk.planes.begin;
  const int plane_count = chunk.planes.size();
  const int x = chunk.first_x + column * lanes;
  const int y = chunk.first_y + row;
  const bool in_box = x < chunk.box[0].end && y < chunk.box[1].end;
  const int centre = (row + Radius) * Tile::halo_quads + column + 1;
  const auto index_at = [&](int plane) { return step.layout.index(x, y, first_z + plane); };

  const TileLoader<Radius> loader(step, tile, chunk, x, y);
  const auto request_inputs_of = [&](int plane) {
    if (plane < plane_count) {
      loader.request_pressure(plane + Radius);
      if (in_box) loader.request_own(plane, index_at(plane));
    }
    __pipeline_commit();
  };

  // Fill the pipeline and the queue.
#pragma unroll
  for (int plane = 0; plane < Radius; ++plane) loader.request_pressure(plane);
#pragma unroll
  for (int plane = 0; plane < planes_in_flight; ++plane) request_inputs_of(plane);
  Quad behind[Radius + 1]{};
  Quad decay_x{};
  float decay_y = 1;
  if (in_box) {
#pragma unroll
    for (int k = -Radius; k < 0; ++k) {
      behind[Radius + k + 1] = load_constant(step.pressure + index_at(k));
    }
    if constexpr (Sponge) {
      decay_x = load_constant(step.decay[0] + x);
      decay_y = __ldg(step.decay[1] + y);
    }
  }

#pragma unroll 1
  for (int plane = 0; plane < plane_count; ++plane) {
    __pipeline_wait_prior(planes_in_flight - 1);
    __syncthreads();
    request_inputs_of(plane + planes_in_flight);
    if (!in_box) continue;

    // Advance the queue.
#pragma unroll
    for (int k = 0; k < Radius; ++k) behind[k] = behind[k + 1];
    behind[Radius] = tile.pressure_at(plane)[centre];

    // Update.
    const int z = first_z + plane;
    const float decay_z = Sponge ? __ldg(step.decay[2] + z) : 1;
    const Quad laplacian =
        laplacian_at<Radius, Sponge>(step, {x, y, z}, tile, plane, centre, behind);
    const Quad next = next_pressure<Sponge>(behind[Radius], tile.own_before(plane),
                                            tile.own_courant_squared(plane), laplacian, decay_x,
                                            decay_y * decay_z);

    // Store.
    store(step.next + index_at(plane), next);
    if (step.free_surface && z > 0 && z <= max_radius) {
      store(step.next + step.layout.index(x, y, -z), {-next[0], -next[1], -next[2], -next[3]});
    }
  }
}

struct Variant {
  void (*kernel)(Step, Chunks);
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
int choose_chunk_planes(const Step& step, std::span<const NodeBox> boxes, int resident_blocks) {
  constexpr int shortest = 2;
  std::int64_t tiles = 0;
  std::int64_t tile_planes = 0;
  for (const NodeBox& box : boxes) {
    tiles += Chunks::tiles(box);
    tile_planes += std::int64_t{Chunks::tiles(box)} * box[2].size();
  }
  int longest = 2 * tiles <= resident_blocks ? 8 : 8 + step.radius;
  if (tiles > resident_blocks) longest = 32;
  return static_cast<int>(std::clamp<std::int64_t>(
      divide_up<std::int64_t>(tile_planes, resident_blocks), shortest, longest));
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

void launch_step(const Step& step, std::span<const NodeBox> boxes, int resident_blocks,
                 cudaStream_t stream) {
  Chunks chunks{.planes = choose_chunk_planes(step, boxes, resident_blocks)};
  int blocks = 0;
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    chunks.boxes[i] = boxes[i];
    blocks += Chunks::tiles(boxes[i]) * divide_up(boxes[i][2].size(), chunks.planes);
    chunks.end_block[i] = blocks;
  }
  if (blocks == 0) return;
  const Variant variant = variant_for(step.radius, step.sponge());
  variant.kernel<<<blocks, block_threads, variant.shared_bytes, stream>>>(step, chunks);
  cuda::check(cudaGetLastError());
}

}  // namespace kiln::wave::gpu
