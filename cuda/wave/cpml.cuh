#pragma once

#include "cuda/maths/wave_cpml.hpp"
#include "cuda/maths/wave_fields.hpp"
#include "cuda/wave/quad.cuh"

// Feeds the CPML formula from global memory, for a thread whose quad lies in a face's slab.
namespace kiln::wave::gpu {

/// The slabs bypass the shared-memory pipeline, so they are fetched to L2 this many planes early.
inline constexpr int cpml_prefetch_planes = 1;

/// A quad's view of an x face, whose coefficients differ from lane to lane.
template <int Radius, int Outward>
__device__ __forceinline__ std::array<CpmlNode<Radius>, lanes> load_x_face(const CpmlFace& face,
                                                                           std::int64_t index,
                                                                           int x) {
  constexpr int inward = -Outward * lanes;
  Row psi{};
  Row gain{};
  psi.quads[1] = load_constant(face.psi + index);
  gain.quads[1] = load_constant(face.psi_gain + x);
  if (face.slab.contains(x + inward)) {
    psi.quads[1 - Outward] = load_constant(face.psi + index + inward);
    gain.quads[1 - Outward] = load_constant(face.psi_gain + x + inward);
  }
  const Quad zeta = load(face.zeta + index);
  const Quad psi_keep = load_constant(face.psi_keep + x);
  const Quad zeta_gain = load_constant(face.zeta_gain + x);
  const Quad zeta_keep = load_constant(face.zeta_keep + x);

  std::array<CpmlNode<Radius>, lanes> nodes;
#pragma unroll
  for (int lane = 0; lane < lanes; ++lane) {
    nodes[lane] = {{}, {}, psi_keep[lane], zeta[lane], zeta_gain[lane], zeta_keep[lane]};
#pragma unroll
    for (int j = 0; j <= Radius; ++j) {
      nodes[lane].psi[j] = psi.at(lane, -Outward * j);
      nodes[lane].psi_gain[j] = gain.at(lane, -Outward * j);
    }
  }
  return nodes;
}

/// A quad's view of a y or z face, whose coefficients all lanes share.
template <int Radius, int Outward>
__device__ __forceinline__ std::array<CpmlNode<Radius>, lanes> load_yz_face(const CpmlFace& face,
                                                                            std::int64_t index,
                                                                            std::int64_t stride,
                                                                            int node) {
  const Quad zeta = load(face.zeta + index);
  const float psi_keep = __ldg(face.psi_keep + node);
  const float zeta_gain = __ldg(face.zeta_gain + node);
  const float zeta_keep = __ldg(face.zeta_keep + node);

  std::array<CpmlNode<Radius>, lanes> nodes;
#pragma unroll
  for (int lane = 0; lane < lanes; ++lane) {
    nodes[lane] = {{}, {}, psi_keep, zeta[lane], zeta_gain, zeta_keep};
  }
#pragma unroll
  for (int j = 0; j <= Radius; ++j) {
    const Quad psi = load_constant(face.psi + index - Outward * j * stride);
    const float gain = __ldg(face.psi_gain + node - Outward * j);
#pragma unroll
    for (int lane = 0; lane < lanes; ++lane) {
      nodes[lane].psi[j] = psi[lane];
      nodes[lane].psi_gain[j] = gain;
    }
  }
  return nodes;
}

/// If the quad is in this face's slab, advances its filters and corrects `stretched`.
template <int Radius, int Axis, int Outward, class Neighbours>
__device__ __forceinline__ void absorb_at_face(const Step& step, PerAxis<int> node,
                                               const Neighbours& pressure, const Quad& second,
                                               Quad& stretched) {
  const CpmlFace& face = step.faces[Axis][Outward > 0 ? 1 : 0];
  if (!face.slab.contains(node[Axis])) return;
  // Hides that x and y never change. Otherwise the compiler keeps every face's addresses and
  // coefficients in registers for the whole march, and spills.
  asm volatile("" : "+r"(node[0]), "+r"(node[1]));
  const std::int64_t index = face.layout.index(node[0], node[1], node[2]);

  if (node[2] + cpml_prefetch_planes < (Axis == 2 ? face.slab.end : step.nodes[2])) {
    const std::int64_t later = index + cpml_prefetch_planes * face.layout.plane;
    prefetch(face.psi + later + (Axis == 2 && Outward < 0 ? Radius * face.layout.plane : 0));
    prefetch(face.zeta + later);
  }

  const auto nodes =
      Axis == 0 ? load_x_face<Radius, Outward>(face, index, node[0])
                : load_yz_face<Radius, Outward>(face, index, face.layout.stride(Axis), node[Axis]);
  Quad psi;
  Quad zeta;
#pragma unroll
  for (int lane = 0; lane < lanes; ++lane) {
    const CpmlUpdate update = cpml_update(
        nodes[lane], [&](int k) { return pressure.at(lane, Outward * k); }, second[lane]);
    stretched[lane] += update.correction;
    psi[lane] = update.psi;
    zeta[lane] = update.zeta;
  }
  store(face.next_psi + index, psi);
  store(face.zeta + index, zeta);
}

}  // namespace kiln::wave::gpu
