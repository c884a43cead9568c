// One time step on the CPU, in loops along x that the compiler vectorises. A thread marches a strip
// of rows along z, narrow enough that the planes which the stencil reads stay in its L2 cache. CPML
// terms are added to each row while it is still in the cache.

#include "host/wave/cpu_step.hpp"

#include <algorithm>

#include "cuda/maths/wave_cpml.hpp"
#include "cuda/maths/wave_stencil.hpp"
#include "host/core/parallel.hpp"

namespace kiln::wave {
namespace {

constexpr std::int64_t strip_cache_bytes = 400 << 10;

/// A row's place in the grid, and its first node in each field.
struct Row {
  int y;
  int z;
  NodeRange span;
  const float* pressure;
  const float* before;
  float* next;
  const float* courant_squared;
};

template <int Radius, bool Sponge>
void update_row(const Step& step, const Row row) {
  const auto [scale_x, scale_y, scale_z] = step.axis_scale;
  const Layout layout = step.layout;
  const float* decay_x = step.decay[0];
  const float decay_yz = Sponge ? step.decay[1][row.y] * step.decay[2][row.z] : 1;
  KILN_INDEPENDENT
  for (int x = row.span.begin; x < row.span.end; ++x) {
    const float* centre = row.pressure + x;
    const auto second = [&](std::int64_t stride) {
      return second_difference<Radius>([&](int k) { return centre[k * stride]; });
    };
    const float laplacian =
        scale_x * second(1) + scale_y * second(layout.row) + scale_z * second(layout.plane);
    row.next[x] = Sponge ? damped_leapfrog(*centre, row.before[x], row.courant_squared[x],
                                           laplacian, decay_x[x] * decay_yz)
                         : leapfrog(*centre, row.before[x], row.courant_squared[x], laplacian);
  }
}

template <int Radius, int Axis, int Outward>
void absorb_row(const Step& step, const Row row) {
  const CpmlFace face = step.faces[Axis][Outward > 0 ? 1 : 0];
  const int across = Axis == 1 ? row.y : row.z;
  if (Axis != 0 && !face.slab.contains(across)) return;
  const NodeRange span = Axis == 0 ? face.slab.within(row.span) : row.span;
  const std::int64_t first = face.layout.index(0, row.y, row.z);
  const std::int64_t stride = Outward * step.layout.stride(Axis);
  const std::int64_t slab_stride = Outward * face.layout.stride(Axis);
  const float scale = step.axis_scale[Axis];

  const auto coefficients_at = [&](int node) {
    CpmlNode<Radius> cpml{.psi_keep = face.psi_keep[node],
                          .zeta_gain = face.zeta_gain[node],
                          .zeta_keep = face.zeta_keep[node]};
    KILN_UNROLL
    for (int j = 0; j <= Radius; ++j) cpml.psi_gain[j] = face.psi_gain[node - Outward * j];
    return cpml;
  };
  const CpmlNode<Radius> of_row = Axis == 0 ? CpmlNode<Radius>{} : coefficients_at(across);

  KILN_INDEPENDENT
  for (int x = span.begin; x < span.end; ++x) {
    CpmlNode<Radius> node = Axis == 0 ? coefficients_at(x) : of_row;
    KILN_UNROLL
    for (int j = 0; j <= Radius; ++j) node.psi[j] = face.psi[first + x - j * slab_stride];
    node.zeta = face.zeta[first + x];
    const auto outward = [&](int k) { return row.pressure[x + k * stride]; };
    const CpmlUpdate update = cpml_update(node, outward, second_difference<Radius>(outward));
    face.next_psi[first + x] = update.psi;
    face.zeta[first + x] = update.zeta;
    row.next[x] += row.courant_squared[x] * scale * update.correction;
  }
}

Row row_at(const Step& step, NodeRange span, int y, int z) {
  const std::int64_t first = step.layout.index(0, y, z);
  return {y,
          z,
          span,
          step.pressure + first,
          step.before + first,
          step.next + first,
          step.courant_squared + first};
}

/// A row's ends are short, so their CPML runs in a loop of its own, which sets up only once.
template <int Radius>
void step_cpml_plane(const Step& step, NodeRange span, NodeRange rows, int z) {
  for (int y = rows.begin; y < rows.end; ++y) {
    const Row row = row_at(step, span, y, z);
    update_row<Radius, false>(step, row);
    absorb_row<Radius, 1, -1>(step, row);
    absorb_row<Radius, 1, 1>(step, row);
    absorb_row<Radius, 2, -1>(step, row);
    absorb_row<Radius, 2, 1>(step, row);
  }
  for (int y = rows.begin; y < rows.end; ++y) {
    absorb_row<Radius, 0, -1>(step, row_at(step, span, y, z));
    absorb_row<Radius, 0, 1>(step, row_at(step, span, y, z));
  }
}

void mirror_plane(const Step& step, NodeRange span, NodeRange rows, int z) {
  for (int y = rows.begin; y < rows.end; ++y) {
    const float* row = step.next + step.layout.index(span.begin, y, z);
    std::transform(row, row + span.size(), step.next + step.layout.index(span.begin, y, -z),
                   std::negate<>());
  }
}

KILN_VECTORISED void step_block(const Step& shared, NodeRange span, NodeRange rows,
                                NodeRange planes) {
  [[maybe_unused]] const FlushDenormals flush;
  const Step step = shared;  // No store can change a copy, so its fields stay in registers.
  with_radius(step.radius, [&](auto radius) {
    for (int z = planes.begin; z < planes.end; ++z) {
      if (step.sponge()) {
        for (int y = rows.begin; y < rows.end; ++y)
          update_row<radius(), true>(step, row_at(step, span, y, z));
      } else {
        step_cpml_plane<radius()>(step, span, rows, z);
      }
      if (step.free_surface && z > 0 && z <= max_radius) mirror_plane(step, span, rows, z);
    }
  });
}

/// One of `count` even shares of a range.
NodeRange share(NodeRange range, std::int64_t index, std::int64_t count) {
  return {range.begin + static_cast<int>(range.size() * index / count),
          range.begin + static_cast<int>(range.size() * (index + 1) / count)};
}

}  // namespace

void step_on_cpu(const Step& step, const NodeBox& box) {
  const NodeRange span{box[0].begin, round_up(box[0].end, cpu_lanes)};
  const NodeRange planes = box[2];
  const std::int64_t row_bytes = step.layout.row * std::int64_t{sizeof(float)};
  const std::int64_t strip_rows =
      std::max<std::int64_t>(strip_cache_bytes / (row_bytes * (2 * step.radius + 3)), 8);
  const std::int64_t strips = divide_up<std::int64_t>(box[1].size(), strip_rows);
  // Several blocks for each thread even out the dearer rows of the absorbing layers.
  constexpr std::int64_t blocks_per_thread = 4;
  const std::int64_t chunks =
      std::min<std::int64_t>(divide_up(blocks_per_thread * thread_count(), strips), planes.size());
  parallel_for(strips * chunks, 1, [&](std::int64_t block, std::int64_t) {
    step_block(step, span, share(box[1], block % strips, strips),
               share(planes, block / strips, chunks));
  });
}

}  // namespace kiln::wave
