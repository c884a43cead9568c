#include "host/wave/settings.hpp"

#include <algorithm>
#include <cmath>

#include "host/run/job.hpp"
#include "host/wave/dispersion.hpp"
#include "host/wave/segy_export.hpp"
#include "host/wave/storage.hpp"

namespace kiln::wave {
namespace {

constexpr double max_steps = 1e7;
constexpr double max_samples = 1e7;
constexpr double max_snapshots = 1e5;
/// At the limit itself the shortest waves grow, if slowly.
constexpr double stability_margin = 0.99;

/// The largest of 1, 2, 4 and 5 times a power of ten that is at most `limit`.
double round_down(double limit) {
  const double exponent = std::floor(std::log10(limit));
  // Dividing by an exact power gives the double that the decimal would.
  const auto scaled = [&](double digit) {
    return exponent < 0 ? digit / std::pow(10, -exponent) : digit * std::pow(10, exponent);
  };
  for (const double digit : {5, 4, 2}) {
    if (scaled(digit) <= limit) return scaled(digit);
  }
  return scaled(1);
}

/// How many whole intervals fit, allowing for rounding in a ratio such as 0.3 / 0.1.
double intervals_in(double duration, double interval) {
  return std::floor(duration / interval * (1 + 1e-12));
}

/// The traces may be shorter than the observed ones, but must have their sampling.
void match_observed_times(const Setting& time, const Observed& observed) {
  const double interval = observed.sample_interval;
  const std::string file = observed.path.filename().string();
  if (std::abs(time["sample_interval"].otherwise(interval).positive() - interval) > 1e-6 * interval)
    time["sample_interval"].refuse("{} is sampled every {:g} s", file, interval);
  const double last = interval * static_cast<double>(observed.samples - 1);
  if (intervals_in(time["duration"].otherwise(last).positive(), time["sample_interval"].number()) >=
      static_cast<double>(observed.samples))
    time["duration"].refuse("the traces in {} end at {:g} s", file, last);
}

Timing read_timing(const Setting& time, const Settings& settings) {
  const Medium& medium = settings.medium;
  time.keys({"duration", "sample_interval", "step", "correction"});
  if (settings.observed) match_observed_times(time, *settings.observed);
  Timing timing{.duration = time["duration"].positive(),
                .correction = time["correction"].otherwise(true).flag()};

  const double limit = medium.grid.stability_limit(medium.model.highest);
  timing.step = time["step"].otherwise(stability_margin * limit).positive();
  if (timing.step > limit) {
    time["step"].refuse(
        "the run would be unstable: at {:g} m/s, order {} on this grid needs a step under {:.6g} s",
        medium.model.highest, medium.grid.order, limit);
  }
  if (timing.duration / timing.step > max_steps) {
    time["duration"].refuse("that is {:.3g} steps of {:.3g} s, and the limit is {:.0f}",
                            timing.duration / timing.step, timing.step, max_steps);
  }

  const Setting interval = time["sample_interval"];
  timing.sample_interval =
      interval.otherwise(round_down(std::min(0.25 / settings.wavelet.bandwidth, timing.duration)))
          .positive();
  const double intervals = intervals_in(timing.duration, timing.sample_interval);
  if (intervals < 1)
    interval.refuse("must not be longer than time.duration, {} s", timing.duration);
  if (intervals >= max_samples)
    interval.refuse("that is {:.3g} samples a trace, and the limit is {:.0f}", intervals,
                    max_samples);
  timing.samples = static_cast<std::int64_t>(intervals) + 1;
  return timing;
}

/// The run covers the wavelet and some margin besides the duration, so they must be of a like
/// scale.
void check_source_scales(const Setting& source, const Settings& settings) {
  const Wavelet& wavelet = settings.wavelet;
  const double length = wavelet.end() - wavelet.start;
  const double shortest_interval = std::min(settings.timing.step, settings.timing.sample_interval);
  if (length / shortest_interval > max_steps) {
    source["wavelet"].refuse(
        "it lasts {:.3g} s, which is over {:.0f} steps or samples; check the frequency and the "
        "units",
        length, max_steps);
  }
  for (const double delay : settings.survey.delays.values) {
    if (std::abs(delay) > 10 * (settings.timing.duration + length)) {
      source["delay"].refuse("{} s is far outside the run's {} s", delay, settings.timing.duration);
    }
  }
  constexpr double float_range = 1e30;
  double strongest = 0;
  for (const double amplitude : settings.survey.amplitudes.values)
    strongest = std::max(strongest, std::abs(amplitude));
  const double nearest_pressure =
      strongest * wavelet.peak / settings.medium.grid.smallest_spacing();
  if (strongest > 0 && (nearest_pressure > float_range || nearest_pressure < 1 / float_range)) {
    source["amplitude"].refuse("pressures near {:.3g} do not fit in float32; rescale the source",
                               nearest_pressure);
  }
}

std::vector<double> read_snapshot_times(const Setting& table, double duration) {
  std::vector<double> times;
  if (table["times"].given()) {
    for (const Setting& item : table["times"].items()) {
      const double time = item.number();
      if (time < 0 || time > duration)
        item.refuse("must be from 0 to time.duration, {} s", duration);
      if (!times.empty() && time <= times.back()) item.refuse("the times must rise");
      times.push_back(time);
    }
    if (times.empty() || static_cast<double>(times.size()) > max_snapshots)
      table["times"].refuse("must list from 1 to {:.0f} times", max_snapshots);
    return times;
  }
  if (!table["interval"].given()) table["interval"].refuse("give it, or snapshots.times");
  const double interval = table["interval"].positive();
  const double count = intervals_in(duration, interval);
  if (count < 1 || count > max_snapshots) {
    table["interval"].refuse("that is {:.0f} snapshots in {} s, and there must be from 1 to {:.0f}",
                             count, duration, max_snapshots);
  }
  for (int i = 1; i <= count; ++i) times.push_back(std::min(i * interval, duration));
  return times;
}

Snapshots read_snapshots(const Setting& table, const Grid& grid, double duration) {
  if (!table.given()) return {};
  table.keys({"interval", "times", "stride", "paraview_shot"});
  Snapshots snapshots{read_snapshot_times(table, duration), {.corner = grid.corner()}};
  snapshots.grid.stride = static_cast<int>(table["stride"].otherwise(1).integer(1, max_axis_nodes));
  for (int axis = 0; axis < 3; ++axis)
    snapshots.grid.nodes[axis] = divide_up(grid.nodes[axis], snapshots.grid.stride);
  return snapshots;
}

int read_slabs(const Setting& setting, const Grid& grid) {
  const auto slabs = static_cast<int>(setting.otherwise(1).integer(1, max_axis_nodes));
  if (slabs > 1 && slabs * least_slab_planes > grid.nodes[2]) {
    setting.refuse("each rank needs at least {} of the model's {} planes", least_slab_planes,
                   grid.nodes[2]);
  }
  return slabs;
}

void refuse_other_tasks_keys(const Setting& config, Purpose purpose) {
  const auto only_for = [&](bool fits, const char* tasks, std::initializer_list<Setting> settings) {
    for (const Setting& setting : settings) {
      if (!fits && setting.given()) setting.refuse("this needs task = {}", tasks);
    }
  };
  const Setting imaging = config["imaging"];
  only_for(purpose != Purpose::forward, R"("gradient" or "migrate")",
           {config["observed"], imaging});
  only_for(purpose == Purpose::forward, R"("forward")",
           {config["snapshots"], config["grid"]["ranks_per_shot"]});
  only_for(purpose == Purpose::migrate, R"("migrate")",
           {imaging["subtract_modelled"], imaging["compensate"], imaging["filter"]});
}

void read_forward_keys(const Setting& config, Settings& settings) {
  const Grid& grid = settings.medium.grid;
  settings.slabs = read_slabs(config["grid"]["ranks_per_shot"], grid);
  settings.snapshots = read_snapshots(config["snapshots"], grid, settings.timing.duration);
  if (config["snapshots"].given())
    config["snapshots"]["paraview_shot"].otherwise(0).integer(0, settings.survey.shots - 1);
  if (!keeps(config, "snapshots")) settings.snapshots = {};
  if (settings.snapshots.times.empty() && !(settings.write_traces && config["receivers"].given()))
    config["output"]["arrays"].refuse("the run would keep neither traces nor snapshots");
}

}  // namespace

bool keeps(const Setting& config, const std::string& array) {
  switch (read_purpose(config)) {
    case Purpose::gradient:
      return keeps_array(config, array, {"traces", "gradient"});
    case Purpose::migrate:
      return keeps_array(config, array, {"traces", "image", "correlation", "illumination"});
    default:
      return keeps_array(config, array, {"traces", "snapshots"});
  }
}

Settings read_settings(const Setting& config) {
  config.keys({"task", "seed", "grid", "model", "time", "boundary", "source", "receivers",
               "snapshots", "observed", "imaging", "output"});
  const Purpose purpose = read_purpose(config);
  refuse_other_tasks_keys(config, purpose);
  read_seed(config);
  const Setting source = config["source"].keys(
      {"wavelet", "frequency", "delay", "amplitude", "positions", "simultaneous"});
  const Setting output = config["output"].keys({"arrays", "segy"});

  Settings settings{purpose, read_medium(config)};
  const Grid& grid = settings.medium.grid;
  if (const Setting steps = config["grid"]["steps_per_pass"]; steps.given())
    settings.steps_per_pass = static_cast<int>(steps.integer(1, 2));
  settings.wavelet = read_wavelet(source, carried_frequency(settings.medium));
  check_resolution(config, settings.medium, settings.wavelet);
  if (purpose != Purpose::forward)
    settings.observed = open_observed(config["observed"].keys({"file", "weights"})["file"]);
  settings.timing = read_timing(config["time"], settings);
  settings.survey = read_survey(config, grid, settings.wavelet, settings.observed.get());
  check_source_scales(source, settings);

  settings.write_traces = keeps(config, "traces") || output["segy"].given();
  if (output["segy"].given()) check_segy_fits(output["segy"], settings);
  if (purpose == Purpose::forward) {
    read_forward_keys(config, settings);
  } else {
    check_geometry(config, settings.survey, *settings.observed, grid);
    settings.imaging = read_imaging(config, purpose, *settings.observed, settings.timing.samples);
  }
  return settings;
}

}  // namespace kiln::wave
