#include "host/mc/sample_job.hpp"

#include "host/core/machine.hpp"
#include "host/core/text.hpp"
#include "host/mc/chain_block.hpp"
#include "host/mc/diagnostics.hpp"

namespace kiln::mc {
namespace {

/// How many chains run together, and how many of their draws wait in the engine's memory.
struct Batching {
  std::int64_t block = 0;
  std::int64_t blocks_together = 0;
  int capacity = 0;
  std::int64_t draw_bytes = 0;

  Batching() = default;
  Batching(const SampleSettings& settings, bool gpu)
      : block(round_up<std::int64_t>(divide_up<std::int64_t>(settings.chains, 4096), tile_chains)) {
    const double room = gpu ? 0x1p29 : 0x1p27;
    const auto recorded =
        static_cast<double>(std::ranges::max(draw_arrays(settings), {}, &DrawArray::chains).chains);
    const double draw = 1.0 * settings.model.layout.draw_rows() * settings.scalar_bytes();
    const auto draws = static_cast<double>(settings.draws);
    // Short pieces of many chains are slow to write, so fewer chains run at once if they are
    // stored.
    const double piece = draw * std::min(draws, 1024.0);
    const bool light = recorded <= 1024 && settings.rows == 0 && !settings.hamiltonian();
    // Each run of chains ends with a pass over all bins, which its draws must outweigh.
    const double on_cpu = std::max(light ? 0x1p16 : 0x1p10, 16.0 * settings.total_bins() / draws);
    double chains = std::min(gpu ? 0x1p20 : std::min(on_cpu, 0x1p20),
                             4 * room / Chains::bytes_per_chain(settings));
    if (recorded * piece > room)
      chains =
          std::min(chains, std::max(room / piece, std::min(gpu ? 4096.0 : 256.0, room / draw)));
    blocks_together = std::max<std::int64_t>(1, static_cast<std::int64_t>(chains) / block);
    const std::int64_t together = std::min(settings.chains, block * blocks_together);
    capacity = static_cast<int>(std::max(together, settings.pilot_chains));
    const double slot = draw * std::min(recorded, static_cast<double>(together));
    draw_bytes = static_cast<std::int64_t>(std::max(slot, std::min(room, slot * draws)));
  }
};

class SampleJob final : public Job {
 public:
  explicit SampleJob(const Setting& config)
      : settings_(config), preparation_{settings_.tuning, settings_.starts} {}

  Plan plan(const Backend& backend) const override {
    const Batching batching(settings_, backend.gpu.has_value());
    const std::int64_t blocks = divide_up(settings_.chains, batching.block);
    const auto chains = static_cast<double>(settings_.chains);
    const auto steps = static_cast<double>(settings_.burn_in + settings_.draws * settings_.thin);
    Plan plan{.items = blocks,
              .item_name = "block",
              .item_work = chains * steps / static_cast<double>(blocks),
              .work_unit = "steps",
              .items_per_task = batching.blocks_together,
              .facts = describe(backend)};
    lay_out_result(settings_, plan);

    double engine = Chains::bytes_per_chain(settings_) * batching.capacity +
                    static_cast<double>(batching.draw_bytes);
    plan.host_bytes =
        engine + 8.0 * settings_.total_bins() * (2 + (backend.gpu ? 0 : thread_count()));
    for (const Datum& datum : settings_.model.data)
      engine += 12.0 * static_cast<double>(datum.values.size());
    (backend.gpu ? plan.gpu_bytes : plan.host_bytes) += engine;
    const Subset subset = diagnostic_subset(settings_);
    const auto covered =
        static_cast<double>(subset.chains * divide_up(settings_.draws, subset.stride));
    const int tracked = settings_.model.layout.tracked;
    plan.host_bytes += (16 * chains + 8 * covered) * tracked +
                       diagnosis_bytes * covered * std::min(tracked, thread_count());
    return plan;
  }

  void verify(const Backend& backend) override { open(backend); }

  /// Also tries the model on a few chains, so that a bad one is refused before anything is written.
  void open(const Backend& backend) override {
    const Batching& batching = batching_ = Batching(settings_, backend.gpu.has_value());
    chains_ = std::make_unique<Chains>(settings_, backend, batching.capacity, batching.draw_bytes);
    chains_->select(settings_.pilot_chains > 0, 0, std::min(batching.capacity, 256));
    chains_->start(settings_.starts);
  }

  std::unique_ptr<Task> prepare() override {
    return settings_.pilot_chains > 0 ? make_pilot(settings_, *chains_, preparation_) : nullptr;
  }

  std::unique_ptr<Task> load(std::int64_t item) override { return load_together(item, 1); }

  std::unique_ptr<Task> load_together(std::int64_t item, std::int64_t count) override {
    const std::int64_t first = item * batching_.block;
    return std::make_unique<ChainBlock>(
        settings_, *chains_, preparation_, batching_.draw_bytes, first,
        static_cast<int>(std::min(count * batching_.block, settings_.chains - first)));
  }

 private:
  Facts describe(const Backend& backend) const {
    const std::string team = backend.gpu && settings_.team > 1
                                 ? fmt::format("; {} threads for each", settings_.team)
                                 : "";
    const std::string pilot = settings_.pilot_chains > 0
                                  ? fmt::format("{} on {} pilot chains, and then ",
                                                settings_.warmup, settings_.pilot_chains)
                                  : "";
    return {{"model", fmt::format("{}; {} in {}",
                                  format_count(settings_.model.layout.parameters, "parameter"),
                                  settings_.hamiltonian() ? "HMC" : "Metropolis",
                                  settings_.single ? "float32" : "float64")},
            {"chains", fmt::format("{} of {}, thinned by {}; {} stored{}", settings_.chains,
                                   format_count(settings_.draws, "draw"), settings_.thin,
                                   settings_.stored_chains, team)},
            {"warm-up",
             fmt::format("{}{} on each chain", pilot, format_count(settings_.burn_in, "step"))}};
  }

  SampleSettings settings_;
  Preparation preparation_;
  Batching batching_;
  std::unique_ptr<Chains> chains_;
};

}  // namespace

std::unique_ptr<Job> read_sample_job(const Setting& config) {
  return std::make_unique<SampleJob>(config);
}

}  // namespace kiln::mc
