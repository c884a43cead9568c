// kiln-tally: the smallest tool that uses the whole contract of host/run. Its arithmetic is simple
// enough to repeat in Python: see tests/e2e/test_batch_loop.py.
//
// The preparation iterates a generator to find a key. Each item then iterates it `rounds` times
// from the key plus its number. Every value goes into /values and the totals, and those divisible
// by 3 into the ragged /rows. With `notes`, each item writes its last value to a file in that
// folder.

#include <chrono>
#include <string_view>
#include <thread>

#include "cli/front_end.hpp"
#include "host/run/item_files.hpp"
#include "host/run/sink.hpp"

namespace kiln {
namespace {

constexpr std::int64_t bins = 7;

struct Settings {
  std::int64_t items;
  std::int64_t rounds;
  double pause;             ///< Seconds in each round.
  std::int64_t unreadable;  ///< This item is left out,
  std::int64_t fatal;       ///< and this one ends the run.
  std::vector<Path> notes;
  const ItemFiles* files = nullptr;
};

/// A Lehmer generator that is worked a round at a time.
class Rounds final : public Task {
 public:
  Rounds(const Settings& settings, std::int64_t& value) : settings_(settings), value_(value) {}

  Progress advance(Sink& /*sink*/, double /*seconds*/) override {
    std::this_thread::sleep_for(std::chrono::duration<double>(settings_.pause));
    value_ = value_ * 48271 % 2147483647;
    ++round_;
    return {static_cast<double>(round_) / static_cast<double>(settings_.rounds), settings_.pause};
  }
  void state(Archive& archive) override { archive(round_, value_); }
  std::int64_t done() const { return round_; }

 private:
  const Settings& settings_;
  std::int64_t& value_;
  std::int64_t round_ = 0;
};

class Item final : public Task {
 public:
  Item(const Settings& settings, std::int64_t index, std::int64_t key)
      : settings_(settings), index_(index), value_(key + index), rounds_(settings, value_) {}

  Progress advance(Sink& sink, double seconds) override {
    if (index_ == settings_.fatal) fail("item {} broke the engine", index_);
    if (index_ == settings_.unreadable) {
      sink.fail(index_, "it is unreadable");
      return {};
    }
    const Progress progress = rounds_.advance(sink, seconds);
    sink.put("/values", {{index_, rounds_.done() - 1}, {1, 1}}, std::vector{value_});
    if (value_ % 3 == 0) sink.append("/rows/pair", std::vector{index_, value_});
    std::vector<std::uint64_t> counts(bins);
    counts[value_ % bins] = 1;
    sink.add("/histogram", counts);
    sink.add("/sum", std::vector{1 / static_cast<double>(value_)});
    if (progress.fraction >= 1 && !settings_.notes.empty()) {
      const std::string note = std::to_string(value_);
      SystemFile(settings_.files->unfinished(index_), SystemFile::Mode::write)
          .write(0, std::as_bytes(std::span(note)));
    }
    return progress;
  }
  void state(Archive& archive) override { archive(rounds_); }

 private:
  const Settings& settings_;
  std::int64_t index_;
  std::int64_t value_;
  Rounds rounds_;
};

class TallyJob final : public Job {
 public:
  explicit TallyJob(const Setting& config)
      : settings_{config
                      .keys({"seed", "items", "rounds", "pause", "unreadable", "fatal", "input",
                             "notes"})["items"]
                      .integer(1),
                  config["rounds"].integer(1), config["pause"].otherwise(0.0).number(),
                  config["unreadable"].otherwise(-1).integer(-1),
                  config["fatal"].otherwise(-1).integer(-1)},
        key_(static_cast<std::int64_t>(read_seed(config)) + 1) {
    if (config["input"].given()) config["input"].input_file();
    for (std::int64_t item = 0; config["notes"].given() && item < settings_.items; ++item) {
      settings_.notes.push_back(config["notes"].path() / fmt::format("{}.txt", item));
    }
  }

  Plan plan(const Backend& /*backend*/) const override {
    return {.items = settings_.items,
            .item_name = "item",
            .work_unit = "items",
            .read_ahead = 3,
            .axes = {{"/item", settings_.items},
                     {"/round", settings_.rounds},
                     {"/bin", bins},
                     {"/rows/row", growing},
                     {"/rows/field", 2}},
            .arrays = {{"/values", ElementType::int64, {"/item", "/round"}},
                       {"/rows/pair", ElementType::int64, {"/rows/row", "/rows/field"}}},
            .totals = {{"/histogram", ElementType::uint64, {"/bin"}},
                       {"/sum", ElementType::float64, {}}},
            .item_files = settings_.notes};
  }
  void open(const Backend& /*backend*/) override {}
  void use_item_files(const ItemFiles& files) override { settings_.files = &files; }
  std::unique_ptr<Task> prepare() override { return std::make_unique<Rounds>(settings_, key_); }
  std::unique_ptr<Task> load(std::int64_t item) override {
    return std::make_unique<Item>(settings_, item, key_);
  }

 private:
  Settings settings_;
  std::int64_t key_;
};

Outcome count_rows(const hdf5::File& result, const SideFiles& /*side_files*/) {
  write_array(result, "/row_count", {}, std::vector{result.dataset("/rows/pair").shape()[0]});
  return {};
}

}  // namespace
}  // namespace kiln

int main(int argc, char** argv) {
  const kiln::Tool tool{
      .name = "kiln-tally",
      .read_job =
          [](const kiln::Setting& config) { return std::make_unique<kiln::TallyJob>(config); },
      .read_finish = [](const kiln::Setting&) { return kiln::count_rows; }};
  if (argc > 1 && std::string_view(argv[1]) == "merge") return kiln::kiln_main({tool}, argc, argv);
  return kiln::tool_main(tool, argc, argv);
}
