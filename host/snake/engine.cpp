#include "host/snake/engine.hpp"

#include <algorithm>

namespace kiln::snake {
namespace {

/// Takes an aligned array from an arena. With a null arena it only counts.
template <class T>
T* take(std::byte* arena, std::size_t& used, std::int64_t count) {
  constexpr std::size_t alignment = 256;
  const std::size_t start = used;
  used += round_up(count * sizeof(T), alignment);
  return arena != nullptr ? reinterpret_cast<T*>(arena + start) : nullptr;
}

int node_capacity(int width, int height) {
  return round_up(std::clamp(4 * (width + height), 1024, 65536), Contour::run_nodes);
}

}  // namespace

FitTask lay_out_task(const Fit& fit, std::byte* arena, std::size_t& used) {
  const int width = fit.levels.width;
  const int height = fit.levels.height;
  FitTask task{.options = fit.options, .levels = fit.levels, .cells = {width, height}};
  task.options.start_nodes = static_cast<int>(fit.polygon.size());

  task.prefix.pitch = width + 1;
  task.prefix.high = take<std::uint64_t>(arena, used, task.prefix.pitch * height);
  if (fit.options.law.is_gaussian()) {
    task.prefix.low = take<std::uint32_t>(arena, used, task.prefix.pitch * height);
  }
  task.cells.table = take<Sums>(arena, used, task.cells.size());
  task.block_gains = take<float>(arena, used, most_block_pairs);

  const int nodes = std::max(node_capacity(width, height),
                             round_up(task.options.start_nodes, Contour::run_nodes));
  task.space = {.capacity = nodes,
                .nodes = take<Node>(arena, used, nodes),
                .spare_nodes = take<Node>(arena, used, nodes),
                .edits = take<Edit>(arena, used, nodes),
                .steps = take<int>(arena, used, nodes),
                .trials = take<Sums>(arena, used, nodes * Workspace::trials_per_node),
                .run_bounds = take<Bounds>(arena, used, nodes / Contour::run_nodes),
                .run_counts = take<int>(arena, used, nodes / Contour::run_nodes)};
  return task;
}

FitTask lay_out_with_copies(const Fit& fit, std::byte* arena, std::size_t& used) {
  FitTask task = lay_out_task(fit, arena, used);
  task.levels.data =
      take<std::byte>(arena, used, fit.levels.bounds().pixels() * fit.levels.level_bytes);
  task.polygon = take<Point>(arena, used, task.space.capacity);
  return task;
}

std::unique_ptr<Engine> make_engine([[maybe_unused]] const Backend& backend,
                                    [[maybe_unused]] std::size_t arena_bytes,
                                    [[maybe_unused]] std::int64_t largest_pixels) {
#ifdef KILN_WITH_CUDA
  if (backend.gpu) return make_gpu_engine(*backend.gpu, arena_bytes, largest_pixels);
#endif
  return make_cpu_engine();
}

}  // namespace kiln::snake
