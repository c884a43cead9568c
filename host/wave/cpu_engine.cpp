#include "host/core/parallel.hpp"
#include "host/run/host_memory.hpp"
#include "host/wave/cpu_imaging.hpp"
#include "host/wave/cpu_step.hpp"
#include "host/wave/engine.hpp"

namespace kiln::wave {
namespace {

/// Less work than this is done sooner than other threads wake.
constexpr std::int64_t grain_nodes = 1 << 16;

/// Calls `action` with the first node of each row.
template <class Action>
void for_each_row(const NodeBox& box, const Action& action) {
  if (volume(box) == 0) return;
  const int height = box[1].size();
  parallel_for(std::int64_t{height} * box[2].size(),
               divide_up<std::int64_t>(grain_nodes, box[0].size()),
               [&](std::int64_t begin, std::int64_t end) {
                 for (std::int64_t row = begin; row < end; ++row) {
                   action(PerAxis<int>{box[0].begin, box[1].begin + static_cast<int>(row % height),
                                       box[2].begin + static_cast<int>(row / height)});
                 }
               });
}

template <class Action>
void for_each_node(const NodeBox& box, const Action& action) {
  for_each_row(box, [&](PerAxis<int> node) {
    for (; node[0] < box[0].end; ++node[0]) action(node);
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

/// The planes are on the host already.
class CpuPort final : public Port {
 public:
  explicit CpuPort(std::int64_t count) : count_(count) {}

  void open(const float* outgoing, float* incoming) override {
    trade_ = {std::as_bytes(std::span(outgoing, count_)),
              std::as_writable_bytes(std::span(incoming, count_))};
  }
  Team::Trade on_host() override { return trade_; }
  void close() override {}

 private:
  std::int64_t count_;
  Team::Trade trade_;
};

class CpuEngine final : public Engine {
 public:
  Memory& memory() override { return memory_; }

  void copy(float* target, const float* source, std::int64_t count) override {
    memory_.upload(target, source, count * sizeof(float));
  }

  std::unique_ptr<Port> make_port(std::int64_t count) override {
    return std::make_unique<CpuPort>(count);
  }

  void fill_courant(const GridModel& model, const NodeBox& box, const Layout& layout,
                    float* courant_squared) override {
    for_each_node(box, [=](const PerAxis<int>& node) {
      courant_squared[layout.index(node[0], node[1], node[2])] = model.courant_squared(node);
    });
  }

  void step(const Step& step, std::span<const NodeBox> boxes) override {
    for (const NodeBox& box : boxes) step_on_cpu(step, box);
  }

  void inject(const Injection& injection, const float* amplitudes, float* pressure) override {
    // Where points are dense, a node has hundreds of taps.
    constexpr std::int64_t grain = grain_nodes / point_rows;
    parallel_for(injection.node_count, grain, [&](std::int64_t begin, std::int64_t end) {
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
    for_each_node(box_of(grid.nodes), [=](const PerAxis<int>& node) {
      grid.accumulate(node, weight, pressure, layout, snapshot);
    });
  }

  void record(const Step& step, Blend blend, float* target) override {
    for_each_row(box_of(step.nodes), [&](const PerAxis<int>& first) {
      record_row(step, blend, first, step.nodes[0], target);
    });
  }

  void correlate(const Step& step, const Correlation& correlation,
                 std::span<const NodeBox> boxes) override {
    for (const NodeBox& box : boxes) {
      for_each_row(box, [&](const PerAxis<int>& first) {
        correlate_row(step, correlation, first, box[0].size());
      });
    }
  }

 private:
  HostMemory memory_;
};

}  // namespace

std::unique_ptr<Engine> make_cpu_engine() { return std::make_unique<CpuEngine>(); }

}  // namespace kiln::wave
