#include "host/wave/storage.hpp"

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
Layout pack(const PerAxis<NodeRange>& box, std::int64_t row, std::int64_t plane_gap = 0) {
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

}  // namespace

Storage::Storage(const Grid& grid, bool for_gpu) {
  const Needs needs = for_gpu ? gpu_needs : cpu_needs;
  const PerAxis<int> nodes = grid.padded_nodes();
  const PerAxis<NodeRange> whole{
      {{0, round_up(nodes[0], needs.lanes)}, {0, nodes[1]}, {0, nodes[2]}}};
  const std::int64_t row = round_up(whole[0].size() + needs.side_halo, needs.alignment);

  const NodeRange rows{-needs.side_halo, nodes[1] + needs.side_halo};
  field = pack({whole[0], rows, {-max_radius, nodes[2] + max_radius}}, row,
               for_gpu ? 0 : plane_gap(row * rows.size()));

  for (int axis = 0; axis < 3 && !grid.sponge; ++axis) {
    const int lanes = axis == 0 ? needs.lanes : 1;
    const std::array<NodeRange, 2> layers{
        {{0, round_up(grid.corner()[axis], lanes)},
         {(nodes[axis] - grid.width) / lanes * lanes, whole[axis].end}}};
    for (int side = 0; side < 2; ++side) {
      if (layers[side].size() == 0) continue;
      // psi is read up to a radius further in, where it is zero.
      PerAxis<NodeRange> box = whole;
      box[axis] = layers[side];
      if (axis != 0 && side == 0) box[axis].end += grid.radius();
      if (axis != 0 && side == 1) box[axis].begin -= grid.radius();
      slabs[axis][side] = {
          layers[side],
          pack(box, axis == 0 ? box[0].size() + round_up(needs.side_halo, needs.lanes) : row)};
    }
  }
}

double Storage::bytes() const {
  auto nodes = static_cast<double>(field.size);
  for (const auto& sides : slabs)
    nodes += static_cast<double>(sides[0].layout.size + sides[1].layout.size);
  return 3 * nodes * sizeof(float);
}

}  // namespace kiln::wave
