// Kernels that visit each node of some boxes once, and do little there.

#include "cuda/runtime/check.hpp"
#include "cuda/wave/launch.hpp"
#include "cuda/wave/quad.cuh"

namespace kiln::wave::gpu {
namespace {

constexpr int block_threads = 256;

/// Threads are numbered through each box in turn, so narrow boxes fill their warps too.
struct Boxes {
  NodeBox boxes[max_boxes];
  std::int64_t end_block[max_boxes];
};

/// A thread visits `Width` nodes along x.
template <int Width>
__host__ __device__ int plane_threads(const NodeBox& box) {
  return divide_up(box[0].size(), Width) * box[1].size();
}

template <int Width, class Action>
__global__ void for_each_node_kernel(const __grid_constant__ Boxes all,
                                     const __grid_constant__ Action action) {
  int index = 0;
  while (blockIdx.x >= all.end_block[index]) ++index;
  const NodeBox& box = all.boxes[index];
  const auto block = static_cast<int>(blockIdx.x - (index > 0 ? all.end_block[index - 1] : 0));
  const int plane_blocks = divide_up(plane_threads<Width>(box), block_threads);
  const int thread = block % plane_blocks * block_threads + static_cast<int>(threadIdx.x);
  const int row_threads = divide_up(box[0].size(), Width);
  if (thread >= plane_threads<Width>(box)) return;
  action({box[0].begin + thread % row_threads * Width, box[1].begin + thread / row_threads,
          box[2].begin + block / plane_blocks});
}

template <int Width, class Action>
void for_each_node(std::span<const NodeBox> boxes, const Action& action, cudaStream_t stream) {
  Boxes all{};
  std::int64_t blocks = 0;
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    all.boxes[i] = boxes[i];
    blocks +=
        std::int64_t{divide_up(plane_threads<Width>(boxes[i]), block_threads)} * boxes[i][2].size();
    all.end_block[i] = blocks;
  }
  if (blocks == 0) return;
  for_each_node_kernel<Width><<<blocks, block_threads, 0, stream>>>(all, action);
  cuda::check(cudaGetLastError());
}

struct FillCourant {
  GridModel model;
  Layout layout;
  float* courant_squared;

  __device__ void operator()(const PerAxis<int>& node) const {
    courant_squared[layout.index(node[0], node[1], node[2])] = model.courant_squared(node);
  }
};

struct Accumulate {
  SnapshotGrid grid;
  float weight;
  const float* pressure;
  Layout layout;
  float* snapshot;

  __device__ void operator()(const PerAxis<int>& node) const {
    grid.accumulate(node, weight, pressure, layout, snapshot);
  }
};

__device__ Quad blend_quad(const Step& step, Blend blend, const PerAxis<int>& node) {
  const auto [x, y, z] = node;
  const Quad now = load_constant(step.pressure + step.layout.index(x, y, z));
  const Quad before = load_constant(step.before + step.layout.index(x, y, z));
  Quad blended;
#pragma unroll
  for (int lane = 0; lane < lanes; ++lane)
    blended[lane] = blend(now[lane], before[lane], step.decay_at(x + lane, y, z));
  return blended;
}

struct Record {
  Step step;
  Blend blend;
  float* target;

  __device__ void operator()(const PerAxis<int>& node) const {
    store(target + step.layout.index(node[0], node[1], node[2]), blend_quad(step, blend, node));
  }
};

__device__ void add_products(const Quad& a, const Quad& b, float* sums) {
  Quad sum = load(sums);
#pragma unroll
  for (int lane = 0; lane < lanes; ++lane) sum[lane] += a[lane] * b[lane];
  store(sums, sum);
}

struct Correlate {
  Step step;
  Correlation correlation;

  __device__ void operator()(const PerAxis<int>& node) const {
    Quad rate = blend_quad(step, rate_of_change(), node);
#pragma unroll
    for (int face = 0; face < 6; ++face) stretch_at_face(face / 2, face % 2, node, rate);
    if (correlation.forward == nullptr) return;
    const std::int64_t index = step.layout.index(node[0], node[1], node[2]);
    const Quad forward = load_constant(correlation.forward + index);
    add_products(rate, forward, correlation.sum + index);
    if (correlation.illumination != nullptr)
      add_products(forward, forward, correlation.illumination + index);
  }

  __device__ void stretch_at_face(int axis, int side, const PerAxis<int>& node, Quad& rate) const {
    const CpmlFace& face = step.faces[axis][side];
    if (correlation.memories[axis][side] == nullptr || !face.slab.contains(node[axis])) return;
    float* place = correlation.memories[axis][side] + face.layout.index(node[0], node[1], node[2]);
    Quad memory = load(place);
#pragma unroll
    for (int lane = 0; lane < lanes; ++lane) {
      const int along = node[axis] + (axis == 0 ? lane : 0);
      rate[lane] = stretch(rate[lane], __ldg(face.zeta_gain + along), __ldg(face.zeta_keep + along),
                           memory[lane]);
    }
    store(place, memory);
  }
};

}  // namespace

void launch_fill_courant(const GridModel& model, const NodeBox& box, const Layout& layout,
                         float* courant_squared, cudaStream_t stream) {
  for_each_node<1>({&box, 1}, FillCourant{model, layout, courant_squared}, stream);
}

void launch_accumulate(const SnapshotGrid& grid, float weight, const float* pressure,
                       const Layout& layout, float* snapshot, cudaStream_t stream) {
  const NodeBox box = box_of(grid.nodes);
  for_each_node<1>({&box, 1}, Accumulate{grid, weight, pressure, layout, snapshot}, stream);
}

void launch_record(const Step& step, Blend blend, float* target, cudaStream_t stream) {
  const NodeBox box = box_of(step.nodes);
  for_each_node<lanes>({&box, 1}, Record{step, blend, target}, stream);
}

void launch_correlate(const Step& step, const Correlation& correlation,
                      std::span<const NodeBox> boxes, cudaStream_t stream) {
  for_each_node<lanes>(boxes, Correlate{step, correlation}, stream);
}

}  // namespace kiln::wave::gpu
