#include "cuda/runtime/check.hpp"
#include "cuda/wave/launch.hpp"

namespace kiln::wave::gpu {
namespace {

constexpr int block_width = 32;
constexpr int block_rows = 8;
constexpr int thread_planes = 4;

template <class Action>
__global__ void for_each_node_kernel(PerAxis<int> nodes, Action action) {
  const int x = static_cast<int>(blockIdx.x * block_width + threadIdx.x);
  const int y = static_cast<int>(blockIdx.y * block_rows + threadIdx.y);
  if (x >= nodes[0] || y >= nodes[1]) return;
  for (int plane = 0; plane < thread_planes; ++plane) {
    const int z = static_cast<int>(blockIdx.z) * thread_planes + plane;
    if (z < nodes[2]) action({x, y, z});
  }
}

template <class Action>
void for_each_node(const PerAxis<int>& nodes, const Action& action, cudaStream_t stream) {
  const dim3 blocks(divide_up(nodes[0], block_width), divide_up(nodes[1], block_rows),
                    divide_up(nodes[2], thread_planes));
  for_each_node_kernel<<<blocks, dim3(block_width, block_rows), 0, stream>>>(nodes, action);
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

}  // namespace

void launch_fill_courant(const GridModel& model, const PerAxis<int>& nodes, const Layout& layout,
                         float* courant_squared, cudaStream_t stream) {
  for_each_node(nodes, FillCourant{model, layout, courant_squared}, stream);
}

void launch_accumulate(const SnapshotGrid& grid, float weight, const float* pressure,
                       const Layout& layout, float* snapshot, cudaStream_t stream) {
  for_each_node(grid.nodes, Accumulate{grid, weight, pressure, layout, snapshot}, stream);
}

}  // namespace kiln::wave::gpu
