#include <mutex>
#include <utility>

#include "host/core/large_vector.hpp"
#include "host/snake/cpu_team.hpp"
#include "host/snake/engine.hpp"

namespace kiln::snake {
namespace {

template <class Level>
void sum_row(const LevelView levels, const PrefixSums prefix, int y) {
  const Level* row = static_cast<const Level*>(levels.data) + std::int64_t{y} * levels.width;
  RowSum sum;
  prefix.set(0, y, sum);
  for (int x = 0; x < levels.width; ++x) {
    sum = sum + RowSum::of(row[x], levels.missing, prefix.squares());
    prefix.set(x + 1, y, sum);
  }
}

class CpuEngine final : public Engine {
 public:
  void run(std::span<Fit> fits) override {
    parallel_for(std::ssize(fits), 1, [&](std::int64_t i, std::int64_t) { run_one(fits[i]); });
  }

 private:
  using Arena = LargeVector<std::byte>;

  void run_one(Fit& fit) {
    CpuTeam team;
    std::size_t used = 0;
    lay_out_task(fit, nullptr, used);
    Arena arena = borrow_arena(std::exchange(used, 0));
    FitTask task = lay_out_task(fit, arena.data(), used);
    fit.polygon.resize(task.space.capacity);
    task.polygon = fit.polygon.data();
    task.summary = &fit.summary;

    const auto sum = fit.levels.level_bytes == 2 ? sum_row<std::uint16_t> : sum_row<std::uint32_t>;
    CpuTeam::spread(fit.levels.height, fit.levels.width,
                    [&](int y) { sum(task.levels, task.prefix, y); });
    fit_snake(team, task);
    fit.polygon.resize(fit.summary.nodes);
    fit.polygon.shrink_to_fit();

    const std::scoped_lock lock(mutex_);
    idle_arenas_.push_back(std::move(arena));
  }

  /// Fresh pages cost as much as the prefix sums that fill them, so arenas are used again.
  Arena borrow_arena(std::size_t bytes) {
    Arena arena;
    if (const std::scoped_lock lock(mutex_); !idle_arenas_.empty()) {
      arena = std::move(idle_arenas_.back());
      idle_arenas_.pop_back();
    }
    if (arena.size() < bytes) {
      arena = Arena();
      arena.resize(bytes);
    }
    return arena;
  }

  std::mutex mutex_;
  std::vector<Arena> idle_arenas_;
};

}  // namespace

std::unique_ptr<Engine> make_cpu_engine() { return std::make_unique<CpuEngine>(); }

}  // namespace kiln::snake
