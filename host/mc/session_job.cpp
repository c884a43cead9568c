#include "host/mc/session_job.hpp"

#include <cmath>

#include "host/core/large_vector.hpp"
#include "host/core/stopwatch.hpp"
#include "host/core/text.hpp"
#include "host/mc/pace.hpp"
#include "host/mc/session_engine.hpp"
#include "host/mc/session_settings.hpp"
#include "host/run/host_memory.hpp"
#include "host/run/sink.hpp"

namespace kiln::mc {
namespace {

/// The most sessions in memory at once: several times what fills a GPU.
constexpr std::int64_t max_rows = 1 << 20;

int table_rows(const SessionSettings& settings) {
  return static_cast<int>(std::min({settings.count, settings.block, max_rows}));
}

/// An engine with the rules and a table in its memory.
struct Casino {
  Casino(const SessionSettings& settings, const Backend& backend, int rows)
      : engine(make_session_engine(backend)),
        memory(engine->memory()),
        columns(SessionTable::fields + settings.tiers()),
        runs(memory, tabulate_runs(settings)),
        multipliers(memory, settings.multipliers),
        amounts(memory, SessionTable::amount_fields * rows),
        counts(memory, SessionTable::count_fields * rows),
        tier_counts(memory, settings.tiers() * rows),
        rules{.seed = settings.seed,
              .columns = runs.data(),
              .column_bits = std::countr_zero(static_cast<std::uint64_t>(runs.size())),
              .multipliers = multipliers.data(),
              .tiers = settings.tiers(),
              .spins = settings.spins,
              .forced_spin = settings.pity.hard,
              .streak_bonus = settings.streak_bonus,
              .streak_cap = settings.streak_cap,
              .has_bankroll = settings.bankroll.has_value(),
              .bankroll = settings.bankroll.value_or(0)},
        table{amounts.data(), counts.data(), tier_counts.data(), rows} {}

  std::unique_ptr<SessionEngine> engine;
  Memory& memory;
  int columns;
  Buffer<AliasColumn> runs;
  Buffer<double> multipliers;
  Buffer<double> amounts;
  Buffer<int> counts;
  Buffer<int> tier_counts;
  SessionRules rules;
  SessionTable table;

  Buffer<double> origins;
  Buffer<Moments> moments;
  Buffer<DoubleWord> bins;
  Pace pace;
};

/// A whole number in the midst of each column's values: the median of the first few sessions.
std::vector<double> find_origins(const SessionSettings& settings) {
  constexpr int sessions = 5;
  Casino casino(settings, Backend{}, sessions);
  casino.engine->play(casino.rules, casino.table, 0, 0, sessions);
  std::vector<double> origins;
  for (int column = 0; column < casino.columns; ++column) {
    std::array<double, sessions> values{};
    for (int row = 0; row < sessions; ++row)
      values[row] = casino.table.value(column, row, settings.tiers());
    std::ranges::sort(values);
    origins.push_back(std::round(values[sessions / 2]));
  }
  return origins;
}

/// Fills, tallies and stores the table as often as the block needs.
class SessionBlock final : public Task {
 public:
  SessionBlock(const SessionSettings& settings, Casino& casino, const std::vector<double>& origins,
               std::int64_t item)
      : settings_(settings),
        casino_(casino),
        origins_(origins),
        item_(item),
        first_(item * settings.block),
        count_(std::min(settings.block, settings.count - first_)),
        moments_(casino.columns) {}

  Progress advance(Sink& sink, double seconds) override {
    double computing = 0;
    for (const Stopwatch slice; tallied_ < count_;) {
      const Stopwatch engine_time;
      const int rows =
          static_cast<int>(std::min<std::int64_t>(casino_.table.capacity, count_ - tallied_));
      play(rows - played_, seconds);
      if (played_ == rows) tally();
      computing += engine_time.seconds();
      if (played_ == rows) store(sink);
      if (slice.seconds() >= seconds) break;
    }
    if (tallied_ == count_) hand_in_tallies(sink);
    // Sessions that are played are also tallied before this returns, so only the end gives 1.
    return {static_cast<double>(tallied_ + played_) / static_cast<double>(count_), computing};
  }

  void state(Archive& archive) override {
    archive(tallied_, played_, moments_);
    const auto keep = [&](auto& buffer) {
      archive_memory(archive, casino_.memory, buffer.data(), buffer.bytes());
    };
    keep(casino_.bins);
    if (played_ == 0) return;
    keep(casino_.amounts);
    keep(casino_.counts);
    keep(casino_.tier_counts);
  }

 private:
  void play(int most, double seconds) {
    const Stopwatch playing;
    const auto count = static_cast<int>(
        std::min<std::int64_t>(most, std::max<std::int64_t>(casino_.pace.amount_for(seconds),
                                                            casino_.engine->least_sessions())));
    casino_.engine->play(casino_.rules, casino_.table, first_ + tallied_, played_, count);
    casino_.memory.wait();
    casino_.pace.note(count, playing.seconds());
    played_ += count;
  }

  void tally() {
    casino_.engine->tally(casino_.table, played_, settings_.tiers(),
                          {casino_.origins.data(), casino_.moments.data(), casino_.bins.data()});
    const auto chunks =
        fetch(casino_.moments.data(), divide_up(played_, SessionTally::chunk) * casino_.columns);
    for (std::size_t i = 0; i < chunks.size(); ++i) {
      Moments& total = moments_[i % casino_.columns];
      total = total + chunks[i];
    }
  }

  void store(Sink& sink) {
    const SessionTable& table = casino_.table;
    const std::int64_t first = first_ + tallied_;
    for (const std::string& name : settings_.stored) {
      const auto column = std::ranges::find(session_fields, name) - session_fields.begin();
      const std::string path = "/sessions/" + name;
      const Box box{{first}, {played_}};
      if (column < SessionTable::amount_fields) {
        sink.put(path, box, fetch(table.amounts + column * table.capacity, played_));
      } else if (column < SessionTable::fields) {
        sink.put(
            path, box,
            fetch(table.counts + (column - SessionTable::amount_fields) * table.capacity, played_));
      } else {
        sink.put(path, {{first, 0}, {played_, settings_.tiers()}},
                 fetch(table.tier_counts, played_ * settings_.tiers()));
      }
    }
    tallied_ += std::exchange(played_, 0);
  }

  void hand_in_tallies(Sink& sink) {
    std::vector<double> sums;
    for (const Moments& moments : moments_) sums.insert(sums.end(), {moments.sum, moments.squares});
    sink.put("/tally/moments", {{item_, 0, 0}, {1, casino_.columns, 2}}, std::move(sums));
    if (item_ == 0) sink.put("/tally/origins", Box::whole({casino_.columns}), origins_);
    const void* bins = casino_.memory.view(casino_.bins.data(), casino_.bins.bytes());
    sink.add("/tally/bins",
             std::span(static_cast<const std::uint64_t*>(bins), casino_.bins.size()));
    casino_.bins.clear();
  }

  template <class T>
  LargeVector<T> fetch(const T* source, int count) {
    LargeVector<T> values(count);
    casino_.memory.download(values.data(), source, count * sizeof(T));
    return values;
  }

  const SessionSettings& settings_;
  Casino& casino_;
  const std::vector<double>& origins_;
  std::int64_t item_;
  std::int64_t first_;
  std::int64_t count_;

  std::int64_t tallied_ = 0;
  int played_ = 0;  ///< Rows of the table that are yet to be tallied.
  std::vector<Moments> moments_;
};

class SessionJob final : public Job {
 public:
  explicit SessionJob(const Setting& config) : settings_(read_session_settings(config)) {}

  Plan plan(const Backend& backend) const override {
    const std::int64_t blocks = divide_up(settings_.count, settings_.block);
    const std::int64_t tiers = settings_.tiers();
    Plan plan{.items = blocks,
              .item_name = "block",
              .item_work = static_cast<double>(settings_.count) * settings_.spins /
                           static_cast<double>(blocks),
              .work_unit = "spins",
              .axes = {{"/tally/block", blocks},
                       {"/tally/column", SessionTable::fields + tiers},
                       {"/tally/power", 2},
                       {"/tally/field", SessionTable::fields},
                       {"/tally/bin", OffsetBins::count}},
              .arrays = {{"/tally/moments",
                          ElementType::float64,
                          {"/tally/block", "/tally/column", "/tally/power"}},
                         {"/tally/origins", ElementType::float64, {"/tally/column"}}},
              .totals = {{"/tally/bins", ElementType::uint64, {"/tally/field", "/tally/bin"}}},
              .attributes = {{"session_count", settings_.count},
                             {"spins", std::int64_t{settings_.spins}}},
              .facts = {{"sessions", fmt::format("{} of {}; {} mode; {}", settings_.count,
                                                 format_count(settings_.spins, "spin"),
                                                 settings_.mode, format_count(tiers, "tier"))}}};
    lay_out_stored(plan);
    const double table_bytes =
        static_cast<double>(table_rows(settings_)) *
        static_cast<double>(SessionTable::amount_fields * sizeof(double) +
                            (SessionTable::count_fields + tiers) * sizeof(int));
    constexpr double bin_bytes = sizeof(DoubleWord) * SessionTable::fields * OffsetBins::count;
    plan.host_bytes = 2 * bin_bytes + (settings_.stored.empty() ? 0 : table_bytes);
    (backend.gpu ? plan.gpu_bytes : plan.host_bytes) += table_bytes + bin_bytes;
    return plan;
  }

  void open(const Backend& backend) override {
    origins_ = find_origins(settings_);
    const int rows = table_rows(settings_);
    Casino& casino = *(casino_ = std::make_unique<Casino>(settings_, backend, rows));
    casino.origins = Buffer<double>(casino.memory, origins_);
    casino.moments =
        Buffer<Moments>(casino.memory, divide_up(rows, SessionTally::chunk) * casino.columns);
    casino.bins = Buffer<DoubleWord>(casino.memory, SessionTable::fields * OffsetBins::count);
  }

  std::unique_ptr<Task> load(std::int64_t item) override {
    return std::make_unique<SessionBlock>(settings_, *casino_, origins_, item);
  }

 private:
  void lay_out_stored(Plan& plan) const {
    if (settings_.stored.empty()) return;
    plan.axes.push_back({"/sessions/session", settings_.count});
    plan.axes.push_back({"/sessions/tier", settings_.tiers()});
    for (const std::string& name : settings_.stored) {
      const auto column = std::ranges::find(session_fields, name) - session_fields.begin();
      LabelledArray array{
          "/sessions/" + name,
          column < SessionTable::amount_fields ? ElementType::float64 : ElementType::int32,
          {"/sessions/session"}};
      if (column == SessionTable::fields) array.axes.emplace_back("/sessions/tier");
      plan.arrays.push_back(array);
    }
  }

  SessionSettings settings_;
  std::vector<double> origins_;
  std::unique_ptr<Casino> casino_;
};

}  // namespace

std::unique_ptr<Job> read_session_job(const Setting& config) {
  return std::make_unique<SessionJob>(config);
}

}  // namespace kiln::mc
