#include "host/wave/cpu_imaging.hpp"

#include <vector>

#include "host/core/parallel.hpp"
#include "host/wave/cpu_step.hpp"

namespace kiln::wave {
namespace {

void blend_row(const Step& step, Blend blend, const PerAxis<int>& first, int length, float* row) {
  const auto [x, y, z] = first;
  const float* now = step.pressure + step.layout.index(x, y, z);
  const float* before = step.before + step.layout.index(x, y, z);
  if (step.sponge()) {
    KILN_INDEPENDENT
    for (int i = 0; i < length; ++i) row[i] = blend(now[i], before[i], step.decay_at(x + i, y, z));
  } else {
    KILN_INDEPENDENT
    for (int i = 0; i < length; ++i) row[i] = blend(now[i], before[i], 1);
  }
}

template <int Axis>
void stretch_row(const CpmlFace face, float* memories, const PerAxis<int>& first, int length,
                 float* rates) {
  if (memories == nullptr || (Axis != 0 && !face.slab.contains(first[Axis]))) return;
  const NodeRange row{first[0], first[0] + length};
  const NodeRange span = Axis == 0 ? row.within(face.slab) : row;
  const std::int64_t index = face.layout.index(0, first[1], first[2]);
  const int across = first[Axis];
  KILN_INDEPENDENT
  for (int x = span.begin; x < span.end; ++x) {
    const int along = Axis == 0 ? x : across;
    float& rate = rates[x - row.begin];
    rate = stretch(rate, face.zeta_gain[along], face.zeta_keep[along], memories[index + x]);
  }
}

void add_products(const float* a, const float* b, int length, float* sums) {
  KILN_INDEPENDENT
  for (int i = 0; i < length; ++i) sums[i] += a[i] * b[i];
}

}  // namespace

KILN_VECTORISED void record_row(const Step& step, Blend blend, const PerAxis<int>& first,
                                int length, float* target) {
  [[maybe_unused]] const FlushDenormals flush;
  blend_row(step, blend, first, length, target + step.layout.index(first[0], first[1], first[2]));
}

KILN_VECTORISED void correlate_row(const Step& step, const Correlation& correlation,
                                   const PerAxis<int>& first, int length) {
  [[maybe_unused]] const FlushDenormals flush;
  thread_local std::vector<float> row;
  row.resize(step.nodes[0]);
  float* rates = row.data();
  blend_row(step, rate_of_change(), first, length, rates);
  for (int side = 0; side < 2; ++side) {
    stretch_row<0>(step.faces[0][side], correlation.memories[0][side], first, length, rates);
    stretch_row<1>(step.faces[1][side], correlation.memories[1][side], first, length, rates);
    stretch_row<2>(step.faces[2][side], correlation.memories[2][side], first, length, rates);
  }
  if (correlation.forward == nullptr) return;
  const std::int64_t index = step.layout.index(first[0], first[1], first[2]);
  const float* forward = correlation.forward + index;
  add_products(rates, forward, length, correlation.sum + index);
  if (correlation.illumination != nullptr)
    add_products(forward, forward, length, correlation.illumination + index);
}

}  // namespace kiln::wave
