#include "host/wave/tool.hpp"

#include <optional>

#include "host/core/text.hpp"
#include "host/wave/dispersion.hpp"
#include "host/wave/output.hpp"
#include "host/wave/segy_export.hpp"
#include "host/wave/shot.hpp"

namespace kiln::wave {
namespace {

Facts describe(const Settings& settings, const Schedule& schedule) {
  const auto& [grid, model] = settings.medium;
  const Survey& survey = settings.survey;
  const auto size = [](const PerAxis<int>& nodes) {
    return format_shape({nodes.begin(), nodes.end()});
  };
  Facts facts{
      {"grid", fmt::format("{} nodes, {} with the {}{}; order {}", size(grid.nodes),
                           size(grid.padded_nodes()), grid.sponge ? "sponge" : "CPML",
                           grid.free_surface ? "; free surface" : "", grid.order)},
      {"velocity", fmt::format("{:g} to {:g} m/s", model.lowest, model.highest)},
      {"source", fmt::format("{} of {:.4g} Hz", settings.wavelet.name, settings.wavelet.frequency)},
      {"accuracy",
       describe_resolution(settings.medium, settings.wavelet, settings.timing.duration)},
      {"steps",
       fmt::format("{} of {:.4g} s in each shot", schedule.steps.count(), settings.timing.step)},
      {"traces", fmt::format("{} x {} x {} of {:g} s", format_count(survey.shots, "shot"),
                             format_count(std::ssize(survey.receiver_positions), "receiver"),
                             format_count(settings.timing.samples, "sample"),
                             settings.timing.sample_interval)}};
  if (!settings.snapshots.times.empty()) {
    facts.emplace_back("snapshots",
                       fmt::format("{} of {} nodes in each shot, {} in memory at once",
                                   settings.snapshots.times.size(),
                                   size(settings.snapshots.grid.nodes), schedule.snapshot_slots));
  }
  return facts;
}

/// The work items are shots.
class ForwardJob final : public Job {
 public:
  explicit ForwardJob(const Setting& config)
      : settings_(read_settings(config)), schedule_(settings_) {}

  Plan plan(const Backend& backend) const override {
    const std::int64_t nodes = settings_.medium.grid.padded_size();
    Plan plan{
        .items = settings_.survey.shots,
        .item_name = "shot",
        .item_work = static_cast<double>(nodes) * static_cast<double>(schedule_.steps.count()),
        .work_unit = "pts",
        .attributes = {{"time_step", settings_.timing.step},
                       {"steps", schedule_.steps.count()},
                       {"grid_points", nodes}},
        .facts = describe(settings_, schedule_)};
    lay_out(settings_, plan);
    const double pulse_values = static_cast<double>(settings_.survey.sources_per_shot() *
                                                    schedule_.source_pulses.longest());
    plan.host_bytes =
        Gather::peak_bytes(settings_, schedule_.unwarper) + 2 * pulse_values * sizeof(float);
    (backend.gpu ? plan.gpu_bytes : plan.host_bytes) +=
        Solver::bytes(settings_, schedule_, backend.gpu.has_value());
    return plan;
  }

  void open(const Backend& backend) override {
    solver_ = std::make_unique<Solver>(settings_, schedule_, backend);
  }

  std::unique_ptr<Task> load(std::int64_t item) override {
    return std::make_unique<Shot>(settings_, schedule_, *solver_, item);
  }

 private:
  Settings settings_;
  Schedule schedule_;
  std::unique_ptr<Solver> solver_;
};

Finish read_finish(const Setting& config) {
  const Setting segy = config["output"]["segy"];
  const Setting shown = config["snapshots"]["paraview_shot"];
  return [segy_file = segy.given() ? segy.side_file() : Path(),
          keep_traces = keeps(config, "traces"), shown_shot = shown.given() ? shown.integer(0) : 0](
             const hdf5::File& result, const SideFiles& side_files) {
    Outcome outcome;
    if (!segy_file.empty()) {
      export_segy(result, side_files(segy_file));
      outcome.facts.emplace_back("SEG-Y", segy_file.string());
      if (!keep_traces) remove_array(result, "/traces");
    }
    if (result.contains("/snapshots")) add_paraview_group(result, shown_shot);
    return outcome;
  };
}

}  // namespace

Tool tool() {
  return {.name = "kiln-wave",
          .summary = "Solves the 3D acoustic wave equation by finite differences.",
          .example =
#include "wave_example.toml"
              ,
          .read_job = [](const Setting& config) { return std::make_unique<ForwardJob>(config); },
          .read_finish = read_finish};
}

}  // namespace kiln::wave
