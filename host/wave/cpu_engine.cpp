#include "host/core/parallel.hpp"
#include "host/run/host_memory.hpp"
#include "host/wave/cpu_step.hpp"
#include "host/wave/engine.hpp"

namespace kiln::wave {
namespace {

/// Less work than this is done sooner than other threads wake.
constexpr std::int64_t grain_nodes = 1 << 16;

template <class Action>
void for_each_node(const PerAxis<int>& nodes, const Action& action) {
  const std::int64_t rows = std::int64_t{nodes[1]} * nodes[2];
  parallel_for(rows, divide_up<std::int64_t>(grain_nodes, nodes[0]),
               [&](std::int64_t begin, std::int64_t end) {
                 for (std::int64_t row = begin; row < end; ++row) {
                   const auto y = static_cast<int>(row % nodes[1]);
                   const auto z = static_cast<int>(row / nodes[1]);
                   for (int x = 0; x < nodes[0]; ++x) action(PerAxis<int>{x, y, z});
                 }
               });
}

KILN_VECTORISED void sample_points(std::span<const GridPoint> points, const float* pressure,
                                   const Layout& layout, float* samples) {
  for (const GridPoint& point : points) {
    float sum = 0;
    for (int row = 0; row < point_rows; ++row) sum += sample_row(point, row, pressure, layout);
    *samples++ = sum;
  }
}

class CpuEngine final : public Engine {
 public:
  Memory& memory() override { return memory_; }

  void fill_courant(const GridModel& model, const PerAxis<int>& nodes, const Layout& layout,
                    float* courant_squared) override {
    for_each_node(nodes, [=](const PerAxis<int>& node) {
      courant_squared[layout.index(node[0], node[1], node[2])] = model.courant_squared(node);
    });
  }

  void step(const Step& step, NodeRange planes) override { step_on_cpu(step, planes); }

  void inject(const Injection& injection, const float* amplitudes, float* pressure) override {
    parallel_for(injection.node_count, grain_nodes, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t node = begin; node < end; ++node)
        inject_node(injection, node, amplitudes, pressure);
    });
  }

  void sample(std::span<const GridPoint> points, const float* pressure, const Layout& layout,
              float* samples) override {
    parallel_for(std::ssize(points), grain_nodes / point_rows / point_width,
                 [&](std::int64_t begin, std::int64_t end) {
                   sample_points(points.subspan(begin, end - begin), pressure, layout,
                                 samples + begin);
                 });
  }

  void accumulate(const SnapshotGrid& grid, float weight, const float* pressure,
                  const Layout& layout, float* snapshot) override {
    for_each_node(grid.nodes, [=](const PerAxis<int>& node) {
      grid.accumulate(node, weight, pressure, layout, snapshot);
    });
  }

 private:
  HostMemory memory_;
};

}  // namespace

std::unique_ptr<Engine> make_cpu_engine() { return std::make_unique<CpuEngine>(); }

}  // namespace kiln::wave
