#include "host/wave/tool.hpp"

#include <optional>

#include "host/wave/image.hpp"
#include "host/wave/imaging_shot.hpp"
#include "host/wave/output.hpp"
#include "host/wave/segy_export.hpp"
#include "host/wave/shot.hpp"
#include "host/wave/summary.hpp"

namespace kiln::wave {
namespace {

/// The work items are shots.
class WaveJob final : public Job {
 public:
  explicit WaveJob(const Setting& config)
      : settings_(read_settings(config)), schedule_(settings_) {}

  Plan plan(const Backend& backend) const override {
    const Strategy strategy(settings_, schedule_, backend);
    const std::int64_t nodes = settings_.medium.grid.padded_size();
    const double runs = settings_.purpose == Purpose::forward ? 1 : 2;
    Plan plan{.items = settings_.survey.shots,
              .item_name = "shot",
              .item_work =
                  runs * static_cast<double>(nodes) * static_cast<double>(schedule_.steps.count()),
              .work_unit = "pts",
              .ranks_per_item = settings_.slabs,
              .attributes = {{"time_step", settings_.timing.step},
                             {"steps", schedule_.steps.count()},
                             {"grid_points", nodes}},
              .host_bytes = strategy.host_bytes(),
              .facts = describe(settings_, schedule_, strategy)};
    lay_out(settings_, plan);
    (backend.gpu ? plan.gpu_bytes : plan.host_bytes) += strategy.engine_bytes();
    return plan;
  }

  void use_team(Team& team) override { team_ = &team; }

  void open(const Backend& backend) override {
    const Strategy strategy(settings_, schedule_, backend);
    solver_ = std::make_unique<Solver>(settings_, schedule_, backend,
                                       strategy.storage(team_->member), *team_);
    if (settings_.purpose == Purpose::forward) return;
    adjoint_ = std::make_unique<AdjointSolver>(settings_, schedule_, *solver_, *team_,
                                               strategy.segment_samples);
  }

  std::unique_ptr<Task> load(std::int64_t item) override {
    if (adjoint_)
      return std::make_unique<ImagingShot>(settings_, schedule_, *solver_, *adjoint_, item);
    return std::make_unique<Shot>(settings_, schedule_, *solver_, item);
  }

 private:
  Settings settings_;
  Schedule schedule_;
  Team* team_ = nullptr;
  std::unique_ptr<Solver> solver_;
  std::unique_ptr<AdjointSolver> adjoint_;
};

/// What is done once, with all shots in the result.
class Finisher {
 public:
  explicit Finisher(const Setting& config) {
    if (const Setting segy = config["output"]["segy"]; segy.given()) segy_file_ = segy.side_file();
    if (const Setting shown = config["snapshots"]["paraview_shot"]; shown.given())
      shown_shot_ = shown.integer(0);
    if (read_purpose(config) == Purpose::migrate && keeps(config, "image")) recipe_.emplace(config);
    for (const char* array : {"traces", "gradient", "correlation", "illumination"}) {
      if (!keeps(config, array)) unwanted_.push_back(std::string("/") + array);
    }
  }

  Outcome operator()(const hdf5::File& result, const SideFiles& side_files) const {
    Outcome outcome = result.contains("/used_samples") ? describe_fit(result) : Outcome{};
    if (!segy_file_.empty()) {
      export_segy(result, side_files(segy_file_));
      outcome.facts.emplace_back("SEG-Y", segy_file_.string());
    }
    if (recipe_) recipe_->develop(result);
    for (const std::string& array : unwanted_) {
      if (result.contains(array)) remove_array(result, array);
    }
    if (result.contains("/snapshots")) add_paraview_group(result, shown_shot_);
    return outcome;
  }

 private:
  Path segy_file_;
  std::int64_t shown_shot_ = 0;
  std::optional<ImageRecipe> recipe_;
  std::vector<std::string> unwanted_;
};

}  // namespace

Tool tool() {
  return {
      .name = "kiln-wave",
      .summary = "Solves the 3D acoustic wave equation, for traces, gradients and migrated images.",
      .example =
#include "wave_example.toml"
          ,
      .read_job = [](const Setting& config) { return std::make_unique<WaveJob>(config); },
      .read_finish = [](const Setting& config) { return Finisher(config); }};
}

}  // namespace kiln::wave
