#include "host/wave/settings.hpp"

#include <algorithm>
#include <cmath>

#include "host/run/job.hpp"
#include "host/wave/dispersion.hpp"
#include "host/wave/segy_export.hpp"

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

Timing read_timing(const Setting& time, const Medium& medium, const Wavelet& wavelet) {
  time.keys({"duration", "sample_interval", "step", "correction"});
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
      interval.otherwise(round_down(std::min(0.25 / wavelet.bandwidth, timing.duration)))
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

}  // namespace

bool keeps(const Setting& config, const std::string& array) {
  return keeps_array(config, array, {"traces", "snapshots"});
}

Settings read_settings(const Setting& config) {
  config.keys({"task", "seed", "grid", "model", "time", "boundary", "source", "receivers",
               "snapshots", "output"});
  config["task"].otherwise("forward").choice({"forward"});
  read_seed(config);
  const Setting source = config["source"].keys(
      {"wavelet", "frequency", "delay", "amplitude", "positions", "simultaneous"});
  const Setting output = config["output"].keys({"arrays", "segy"});

  Settings settings{read_medium(config)};
  settings.wavelet = read_wavelet(source, carried_frequency(settings.medium));
  check_resolution(config, settings.medium, settings.wavelet);
  settings.timing = read_timing(config["time"], settings.medium, settings.wavelet);
  settings.survey = read_survey(config, settings.medium.grid, settings.wavelet);
  check_source_scales(source, settings);

  settings.snapshots =
      read_snapshots(config["snapshots"], settings.medium.grid, settings.timing.duration);
  if (config["snapshots"].given())
    config["snapshots"]["paraview_shot"].otherwise(0).integer(0, settings.survey.shots - 1);
  if (!keeps(config, "snapshots")) settings.snapshots = {};
  settings.write_traces = keeps(config, "traces") || output["segy"].given();
  if (output["segy"].given()) check_segy_fits(output["segy"], settings);
  return settings;
}

}  // namespace kiln::wave
