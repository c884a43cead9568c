// Two time steps in one pass over memory: 10 bytes a node and step, where single steps move 16.
//
// A block marches a window of the xy plane along z. It takes the first step on the whole window,
// and the second, a radius of planes behind, on all but the window's margins, which neighbouring
// windows cover. Each step has its neighbours along z in a queue of registers, and those along x
// and y in shared memory. The queues leave room for one block on a multiprocessor, so the bulk copy
// engine keeps it fed. There is no CPML here, and there are no sources: see Wavefield::step.

#include <algorithm>
#include <limits>

#include "cuda/runtime/check.hpp"
#include "cuda/wave/bulk_copy.cuh"
#include "cuda/wave/launch.hpp"
#include "cuda/wave/update.cuh"

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900
#pragma nv_diag_suppress declared_but_not_referenced  // The kernel is empty for these GPUs.
#endif

namespace kiln::wave::gpu {
namespace {

/// The windows along x or y. They need no margin at the grid's edges.
struct Windows {
  NodeRange covered;
  int size;
  int margin;
  int nodes;
  bool flush;  ///< Whether the first makes use of that.

  __host__ __device__ int stride() const { return size - 2 * margin; }
  __host__ __device__ int first(int window) const {
    return (flush && covered.begin == 0 ? 0 : covered.begin - margin) + window * stride();
  }
  __host__ __device__ NodeRange output(int window) const {
    const NodeRange whole{first(window), first(window) + size};
    return covered.within(
        {window == 0 ? 0 : whole.begin + margin, whole.end >= nodes ? nodes : whole.end - margin});
  }
  int count() const {
    const int span = std::min(covered.end + margin, nodes) - first(0);
    return std::max(divide_up(span - 2 * margin, stride()), 1);
  }
};

template <int Radius>
struct Shape {
  // The largest windows whose queues fit in registers. At order 8 they take over 200 a thread.
  static constexpr int quads = Radius == 4 ? 16 : 34;
  static constexpr int thread_rows = Radius == 2 ? 11 : 16;
  static constexpr int own_rows = Radius == 1 ? 1 : 2;
  static constexpr int planes_in_flight = 2;

  static constexpr int threads = quads * thread_rows;
  static constexpr int rows = thread_rows * own_rows;
  static constexpr int halo_quads = quads + 2;
  static constexpr int halo_rows = rows + 2 * Radius;

  static std::array<Windows, 2> windows(const NodeBox& box, const PerAxis<int>& nodes,
                                        bool flush_x) {
    return {{{box[0], quads * lanes, lanes, nodes[0], flush_x},
             {box[1], rows, Radius, nodes[1], true}}};
  }
};

template <int Radius>
struct SharedWindow : Shape<Radius> {
  using Shape<Radius>::planes_in_flight;
  static constexpr int short_ring = 1 + planes_in_flight;
  static constexpr int long_ring = Radius + 1 + planes_in_flight;

  template <int Rows, int Quads>
  struct alignas(128) Plane {
    Quad quads[Rows][Quads];
  };
  using BarePlane = Plane<Shape<Radius>::rows, Shape<Radius>::quads>;
  using HaloPlane = Plane<Shape<Radius>::halo_rows, Shape<Radius>::halo_quads>;

  HaloPlane pressure[long_ring];
  BarePlane courant_squared[long_ring];
  BarePlane before[short_ring];
  HaloPlane stepped_once[2];
  Arrival arrivals[short_ring];
};

struct Pass {
  CUtensorMap pressure;
  CUtensorMap before;
  CUtensorMap courant_squared;
  std::array<Windows, 2> windows;
  NodeRange planes;
  int chunk_planes;
  float* after_next;
};

/// One thread's quads, which lie in consecutive rows, and its march along z. In turn t the planes
/// of the inputs numbered t arrive: the pressure at `first_plane + t`, and the others a radius
/// behind.
template <int Radius, bool Sponge>
class Marcher {
 public:
  using Window = SharedWindow<Radius>;
  static constexpr int own_rows = Window::own_rows;
  static constexpr int queue_planes = 2 * Radius + 1;

  __device__ Marcher(const Step& step, const Pass& pass, Window& window)
      : step_(step),
        pass_(pass),
        window_(window),
        column_(static_cast<int>(threadIdx.x % Window::quads)),
        row_(static_cast<int>(threadIdx.x / Window::quads) * own_rows),
        first_x_(pass.windows[0].first(static_cast<int>(blockIdx.x))),
        first_y_(pass.windows[1].first(static_cast<int>(blockIdx.y))) {
    const int first_z = pass.planes.begin + static_cast<int>(blockIdx.z) * pass.chunk_planes;
    planes_ = pass.planes.within({first_z, first_z + pass.chunk_planes});
    const int x = first_x_ + column_ * lanes;
    const int y = first_y_ + row_;
    index_ = step.layout.index(x, y, 0);
    if constexpr (Sponge)
      decay_x_ = load_constant(step.decay[0] + min(x, step.nodes[0] / lanes * lanes));
#pragma unroll
    for (int j = 0; j < own_rows; ++j) {
      stores_[j] = pass.windows[0].output(static_cast<int>(blockIdx.x)).contains(x) &&
                   pass.windows[1].output(static_cast<int>(blockIdx.y)).contains(y + j);
      if constexpr (Sponge) decay_y_[j] = __ldg(step.decay[1] + min(y + j, step.nodes[1]));
    }
  }

  __device__ unsigned turns() const { return planes_.size() + 4 * Radius; }

  __device__ void request(unsigned turn) const {
    if (threadIdx.x != 0 || turn >= turns()) return;
    Arrival& arrival = window_.arrivals[turn % Window::short_ring];
    const bool steps = turn >= 2 * Radius;
    const int z = newest_plane(turn);
    arrival.expect(sizeof(window_.pressure->quads) +
                   (steps ? 2 * sizeof(window_.before->quads) : 0));
    arrival.request(&window_.pressure[turn % Window::long_ring], pass_.pressure, first_x_ - lanes,
                    first_y_ - Radius, z);
    if (!steps) return;
    arrival.request(&window_.before[turn % Window::short_ring], pass_.before, first_x_, first_y_,
                    z - Radius);
    arrival.request(&window_.courant_squared[turn % Window::long_ring], pass_.courant_squared,
                    first_x_, first_y_, z - Radius);
  }

  __device__ __forceinline__ void take_turn(unsigned turn) {
    share_first_step(turn);
    __syncthreads();
    request(turn + Window::planes_in_flight);
    window_.arrivals[turn % Window::short_ring].wait(turn / Window::short_ring);
    advance_queues(turn);
    if (turn >= 2 * Radius) take_first_step(turn);
    if (turn >= 4 * Radius && (stores_[0] || stores_[own_rows - 1])) take_second_step(turn);
  }

 private:
  using Quads = Quad[own_rows];
  using Queue = Quads[queue_planes];

  __device__ int newest_plane(unsigned turn) const {
    return planes_.begin - 2 * Radius + static_cast<int>(turn);
  }
  __device__ Quad& own(typename Window::HaloPlane& plane, int j) const {
    return plane.quads[row_ + Radius + j][column_ + 1];
  }

  __device__ __forceinline__ void share_first_step(unsigned turn) {
#pragma unroll
    for (int j = 0; j < own_rows; ++j)
      own(window_.stepped_once[turn % 2], j) = once_[Radius + 1][j];
  }

  __device__ __forceinline__ void advance_queues(unsigned turn) {
#pragma unroll
    for (int j = 0; j < own_rows; ++j) {
#pragma unroll
      for (int k = 0; k < 2 * Radius; ++k) {
        now_[k][j] = now_[k + 1][j];
        once_[k][j] = once_[k + 1][j];
      }
      now_[2 * Radius][j] = own(window_.pressure[turn % Window::long_ring], j);
    }
  }

  __device__ __forceinline__ void take_first_step(unsigned turn) {
    const int z = newest_plane(turn) - Radius;
    Quads before;
#pragma unroll
    for (int j = 0; j < own_rows; ++j)
      before[j] = window_.before[turn % Window::short_ring].quads[row_ + j][column_];
    update(z, window_.pressure[(turn - Radius) % Window::long_ring], now_, before,
           window_.courant_squared[turn % Window::long_ring], once_[2 * Radius]);
    if (planes_.contains(z)) store_own(step_.next, z, once_[2 * Radius]);
  }

  __device__ __forceinline__ void take_second_step(unsigned turn) {
    const int z = newest_plane(turn) - 2 * Radius;
    Quads twice;
    update(z, window_.stepped_once[turn % 2], once_, now_[0],
           window_.courant_squared[(turn - Radius) % Window::long_ring], twice);
    store_own(pass_.after_next, z, twice);
  }

  /// Steps the plane in the middle of the queue, all of which is in `plane`.
  __device__ __forceinline__ void update(int z, typename Window::HaloPlane& plane,
                                         const Queue& queue, const Quads& before,
                                         const typename Window::BarePlane& courant_squared,
                                         Quads& next) const {
    const float decay_z = Sponge ? __ldg(step_.decay[2] + z) : 1;
    Quad rows[own_rows + 2 * Radius];
#pragma unroll
    for (int j = -Radius; j < own_rows + Radius; ++j)
      rows[Radius + j] = j >= 0 && j < own_rows ? queue[Radius][j] : own(plane, j);
#pragma unroll
    for (int j = 0; j < own_rows; ++j) {
      const Quad* here = &own(plane, j);
      const Row along_x{here[-1], queue[Radius][j], here[1]};
      Column<Radius> along_y;
      Column<Radius> along_z;
#pragma unroll
      for (int k = 0; k < queue_planes; ++k) {
        along_y.quads[k] = rows[j + k];
        along_z.quads[k] = queue[k][j];
      }
      Quad laplacian{};
      add_scaled(step_.axis_scale[0], second_differences<Radius>(along_x), laplacian);
      add_scaled(step_.axis_scale[1], second_differences<Radius>(along_y), laplacian);
      add_scaled(step_.axis_scale[2], second_differences<Radius>(along_z), laplacian);
      next[j] = next_pressure<Sponge>(along_x.centre(), before[j],
                                      courant_squared.quads[row_ + j][column_], laplacian, decay_x_,
                                      decay_y_[j] * decay_z);
    }
  }

  __device__ __forceinline__ void store_own(float* field, int z, const Quads& values) const {
#pragma unroll
    for (int j = 0; j < own_rows; ++j) {
      if (stores_[j])
        store(field + index_ + z * step_.layout.plane + j * step_.layout.row, values[j]);
    }
  }

  const Step& step_;
  const Pass& pass_;
  Window& window_;
  int column_;
  int row_;
  int first_x_;
  int first_y_;
  NodeRange planes_;
  std::int64_t index_;
  bool stores_[own_rows];
  Quad decay_x_{};
  float decay_y_[own_rows]{};
  Queue now_{};
  Queue once_{};
};

template <int Radius, bool Sponge>
__global__ void __launch_bounds__(Shape<Radius>::threads, 1)
    two_steps_kernel(const __grid_constant__ Step step, const __grid_constant__ Pass pass) {
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
  using Window = SharedWindow<Radius>;
  extern __shared__ __align__(128) Quad shared_memory[];
  Window& window = *reinterpret_cast<Window*>(shared_memory);
  Marcher<Radius, Sponge> marcher(step, pass, window);

  // The halo of the first step's planes stays zero, as the pressure beyond the grid does.
  for (auto& plane : window.stepped_once) {
    for (unsigned i = threadIdx.x; i < Window::halo_rows * Window::halo_quads; i += Window::threads)
      plane.quads[i / Window::halo_quads][i % Window::halo_quads] = {};
  }
  if (threadIdx.x < Window::short_ring) window.arrivals[threadIdx.x].initialise();
  __syncthreads();
  for (unsigned turn = 0; turn < Window::planes_in_flight; ++turn) marcher.request(turn);

  // Unrolled by the queues' length, advancing them only renames registers.
  for (unsigned turn = 0;;) {
#pragma unroll
    for (int k = 0; k < 2 * Radius + 1; ++k) {
      marcher.take_turn(turn);
      if (++turn == marcher.turns()) return;
    }
  }
#endif
}

template <int Radius>
auto kernel_for(bool sponge) {
  return sponge ? two_steps_kernel<Radius, true> : two_steps_kernel<Radius, false>;
}

/// Blocks run in waves, one to a multiprocessor, and each chunk begins with turns that store
/// nothing.
int choose_chunk_planes(int windows, int planes, int longest, int radius, int multiprocessors) {
  constexpr int choices = 8;
  const int fewest = divide_up(planes, longest);
  int best = planes;
  std::int64_t least_turns = std::numeric_limits<std::int64_t>::max();
  for (int chunks = fewest; chunks < fewest + choices; ++chunks) {
    const int length = divide_up(planes, chunks);
    const std::int64_t turns =
        divide_up<std::int64_t>(std::int64_t{windows} * chunks, multiprocessors) *
        (length + 4 * radius);
    if (turns < least_turns) {
      least_turns = turns;
      best = length;
    }
  }
  return best;
}

}  // namespace

bool prepare_two_steps(int radius, bool sponge) {
  return with_radius(radius, [&]<int Radius>(std::integral_constant<int, Radius>) {
    // A build for older GPUs alone runs on this one too, but its kernel is empty.
    cudaFuncAttributes attributes{};
    cuda::check(cudaFuncGetAttributes(&attributes, kernel_for<Radius>(sponge)));
    if (attributes.ptxVersion < 90) return false;
    cuda::check(cudaFuncSetAttribute(kernel_for<Radius>(sponge),
                                     cudaFuncAttributeMaxDynamicSharedMemorySize,
                                     sizeof(SharedWindow<Radius>)));
    return true;
  });
}

NodeBox fit_two_steps(const Step& step, NodeBox box) {
  constexpr int sector_nodes = 8;
  box[0].begin = round_up(box[0].begin, sector_nodes);
  const auto windows = with_radius(
      step.radius, [&](auto radius) { return Shape<radius()>::windows(box, step.nodes, false); });
  for (int axis = 0; axis < 2; ++axis) {
    const int stride = windows[axis].stride();
    const int excess = box[axis].size() % stride;
    if (box[axis].begin == 0 || box[axis].size() < stride || excess > std::min(stride / 3, 16))
      continue;
    const int unit = axis == 0 ? sector_nodes : 1;
    box[axis].begin += excess / 2 / unit * unit;
    box[axis].end -= excess - excess / 2 / unit * unit;
  }
  return box;
}

void launch_two_steps(const Step& step, const NodeBox& box, float* after_next, PassShape shape,
                      int multiprocessors, cudaStream_t stream) {
  with_radius(step.radius, [&]<int Radius>(std::integral_constant<int, Radius>) {
    using Window = SharedWindow<Radius>;
    const auto windows = Window::windows(box, step.nodes, shape.flush_x);
    const Pass pass{map_field(step.pressure, step, Window::halo_quads * lanes, Window::halo_rows),
                    map_field(step.before, step, Window::quads * lanes, Window::rows),
                    map_field(step.courant_squared, step, Window::quads * lanes, Window::rows),
                    windows,
                    box[2],
                    choose_chunk_planes(windows[0].count() * windows[1].count(), box[2].size(),
                                        shape.longest_chunk, Radius, multiprocessors),
                    after_next};
    const dim3 blocks(windows[0].count(), windows[1].count(),
                      divide_up(box[2].size(), pass.chunk_planes));
    kernel_for<Radius>(step.sponge())<<<blocks, Window::threads, sizeof(Window), stream>>>(step,
                                                                                           pass);
  });
  cuda::check(cudaGetLastError());
}

}  // namespace kiln::wave::gpu
