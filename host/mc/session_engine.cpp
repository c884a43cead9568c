#include "host/mc/session_engine.hpp"

#include "host/core/parallel.hpp"
#include "host/run/host_memory.hpp"

namespace kiln::mc {
namespace {

KILN_VECTORISED void play_rows(const SessionRules rules, const SessionTable table, DoubleWord base,
                               int begin, int end) {
  for (int row = begin; row < end; ++row) {
    int* counts = table.tier_counts + row * rules.tiers;
    std::fill_n(counts, rules.tiers, 0);
    table.store(row, rules,
                play_session<16>(rules, base + row, [&](Word tier) { ++counts[tier]; }));
  }
}

void tally_column(const SessionTable table, int rows, int tiers, const SessionTally& tally,
                  int column) {
  const double origin = tally.origins[column];
  const bool binned = column < SessionTable::fields;
  DoubleWord* bins = tally.bins + (binned ? column : 0) * OffsetBins::count;
  for (int first = 0; first < rows; first += SessionTally::chunk) {
    Moments moments;
    for (int row = first; row < std::min(first + SessionTally::chunk, rows); ++row) {
      const double offset = table.value(column, row, tiers) - origin;
      moments.add(offset);
      if (binned) ++bins[OffsetBins::bin(offset)];
    }
    tally.moments[first / SessionTally::chunk * (SessionTable::fields + tiers) + column] = moments;
  }
}

class CpuSessionEngine final : public SessionEngine {
 public:
  Memory& memory() override { return memory_; }
  int least_sessions() const override { return thread_count(); }

  void play(const SessionRules& rules, const SessionTable& table, DoubleWord base, int first_row,
            int count) override {
    const int grain = std::clamp(count / (8 * thread_count()), 1, 1024);
    parallel_for(count, grain, [&](std::int64_t begin, std::int64_t end) {
      play_rows(rules, table, base, first_row + static_cast<int>(begin),
                first_row + static_cast<int>(end));
    });
  }

  void tally(const SessionTable& table, int rows, int tiers, const SessionTally& tally) override {
    parallel_for(SessionTable::fields + tiers, 1, [&](std::int64_t column, std::int64_t) {
      tally_column(table, rows, tiers, tally, static_cast<int>(column));
    });
  }

 private:
  HostMemory memory_;
};

}  // namespace

std::unique_ptr<SessionEngine> make_session_engine([[maybe_unused]] const Backend& backend) {
#ifdef KILN_WITH_CUDA
  if (backend.gpu) return make_gpu_session_engine(*backend.gpu);
#endif
  return std::make_unique<CpuSessionEngine>();
}

}  // namespace kiln::mc
