#include "host/wave/storage.hpp"

#include <algorithm>

#include "cuda/maths/wave_stencil.hpp"
#include "host/wave/cpu_step.hpp"

namespace kiln::wave {
namespace {

/// What an engine needs of its arrays, in nodes.
struct Needs {
  int lanes;      ///< Rows and x slabs are stepped in whole multiples of this.
  int alignment;  ///< Of each row of the grid's width: a cache line.
  int side_halo;  ///< Zeros beyond the x and y edges. The GPU keeps its own, in shared memory.
};

constexpr Needs gpu_needs{.lanes = 4, .alignment = 32, .side_halo = 0};
constexpr Needs cpu_needs{.lanes = cpu_lanes, .alignment = 16, .side_halo = max_radius};

/// Rows are `row` apart. Any gap after a row is also the halo before the next.
Layout pack(const NodeBox& box, std::int64_t row, std::int64_t plane_gap = 0) {
  Layout layout{.row = row, .plane = row * box[1].size() + plane_gap};
  const std::int64_t lead = round_up<std::int64_t>(row - box[0].size(), gpu_needs.alignment);
  layout.origin = lead - layout.index(box[0].begin, box[1].begin, box[2].begin);
  layout.size = lead + layout.plane * box[2].size();
  return layout;
}

/// Planes that are a multiple of 4 KiB apart would all compete for one set of a CPU's cache.
std::int64_t plane_gap(std::int64_t plane) {
  constexpr std::int64_t page = 1024;
  constexpr std::int64_t wanted = 7 * cpu_needs.alignment;
  return (wanted - plane % page + page) % page;
}

/// Cuts are even, but never inside a layer along z, whose fields would then need halos too.
int first_plane(const Grid& grid, int slab, int slabs) {
  const int planes = grid.padded_nodes()[2];
  if (slab == 0 || slab == slabs) return slab == 0 ? 0 : planes;
  const int top = grid.corner()[2];
  return std::clamp(static_cast<int>(std::int64_t{planes} * slab / slabs),
                    top + least_slab_planes * slab,
                    top + grid.nodes[2] - least_slab_planes * (slabs - slab));
}

}  // namespace

Storage::Storage(const Grid& grid, bool for_gpu, int slab, int slabs)
    : own(box_of(grid.padded_nodes())), lanes((for_gpu ? gpu_needs : cpu_needs).lanes) {
  const Needs needs = for_gpu ? gpu_needs : cpu_needs;
  const PerAxis<int> nodes = grid.padded_nodes();
  own[2] = {first_plane(grid, slab, slabs), first_plane(grid, slab + 1, slabs)};
  const NodeBox whole{{{0, round_up(nodes[0], lanes)}, own[1], own[2]}};
  const std::int64_t row = round_up(whole[0].size() + needs.side_halo, needs.alignment);

  const NodeRange rows = own[1].widened(needs.side_halo);
  field = pack({whole[0], rows, own[2].widened(max_radius)}, row,
               for_gpu ? 0 : plane_gap(row * rows.size()));

  for (int axis = 0; axis < 3 && !grid.sponge; ++axis) {
    const int unit = axis == 0 ? lanes : 1;
    const std::array<NodeRange, 2> ranges{
        {{0, round_up(grid.corner()[axis], unit)},
         {(nodes[axis] - grid.width) / unit * unit, round_up(nodes[axis], unit)}}};
    for (int side = 0; side < 2; ++side) {
      if (ranges[side].within(whole[axis]).size() == 0) continue;
      // psi is read up to a radius further in, where it is zero.
      NodeBox box = whole;
      box[axis] = ranges[side];
      if (axis != 0 && side == 0) box[axis].end += grid.radius();
      if (axis != 0 && side == 1) box[axis].begin -= grid.radius();
      layers[axis][side] = {
          ranges[side],
          pack(box, axis == 0 ? box[0].size() + round_up(needs.side_halo, lanes) : row)};
    }
  }
}

std::int64_t Storage::layer_size() const {
  std::int64_t size = 0;
  for (const auto& [low, high] : layers) size += low.layout.size + high.layout.size;
  return size;
}

double Storage::bytes() const {
  return ((two_steps ? 5 : 3) * static_cast<double>(field.size) +
          3 * static_cast<double>(layer_size())) *
         sizeof(float);
}

std::int64_t Storage::plane_start(int z) const {
  return field.size - (own[2].end + max_radius - z) * field.plane;
}

NodeBox Storage::interior() const {
  NodeBox box = own;
  for (int axis = 0; axis < 3; ++axis) {
    const auto& [low, high] = layers[axis];
    if (low.range.size() > 0) box[axis].begin = low.range.end;
    if (high.range.size() > 0) box[axis].end = high.range.begin;
  }
  return box;
}

}  // namespace kiln::wave
