#include "host/wave/summary.hpp"

#include <algorithm>

#include "host/core/text.hpp"
#include "host/wave/dispersion.hpp"
#include "host/wave/history.hpp"

namespace kiln::wave {
namespace {

std::string format_nodes(const PerAxis<int>& nodes) {
  return format_shape({nodes.begin(), nodes.end()});
}

std::string describe_source(const Settings& settings) {
  const double delay = std::ranges::min(settings.survey.delays.values);
  return fmt::format("{} of {:.4g} Hz{}", settings.wavelet.name, settings.wavelet.frequency,
                     delay > settings.timing.duration
                         ? fmt::format("; its delay of {:.4g} s is past the traces' end", delay)
                         : "");
}

std::string describe_accuracy(const Settings& settings) {
  std::string text =
      describe_resolution(settings.medium, settings.wavelet, settings.timing.duration);
  if (!settings.timing.correction) text += "; the uncorrected time step adds to that";
  if (settings.medium.grid.sponge) text += "; the sponge's echoes add to that";
  return text;
}

/// Counted only where that is quick.
std::string describe_dropped(const Settings& settings) {
  constexpr double most_counted = 1e7;
  const Survey& survey = settings.survey;
  const bool moving = survey.relative || survey.spreads > 1;
  const std::int64_t shots = moving ? survey.shots : 1;
  if (static_cast<double>(shots) * static_cast<double>(survey.receivers_per_shot()) > most_counted)
    return "";
  std::int64_t dropped = 0;
  for (std::int64_t shot = 0; shot < shots; ++shot) {
    dropped += std::ranges::count_if(survey.receivers(shot), [&](const Position& position) {
      return !settings.medium.grid.contains(position);
    });
  }
  if (dropped == 0) return "";
  return fmt::format("; {} outside the model, as NaN",
                     format_count(dropped * (survey.shots / shots), "trace"));
}

std::string describe_traces(const Settings& settings) {
  // A Ricker wavelet has 3% of its peak amplitude left at this multiple of its frequency.
  constexpr double highest_that_matters = 2.5;
  const Timing& timing = settings.timing;
  const bool aliased =
      2 * highest_that_matters * settings.wavelet.frequency * timing.sample_interval > 1;
  return fmt::format("{} x {} x {} of {:g} s{}{}", format_count(settings.survey.shots, "shot"),
                     format_count(settings.survey.receivers_per_shot(), "receiver"),
                     format_count(timing.samples, "sample"), timing.sample_interval,
                     aliased ? ", which aliases the wavelet" : "", describe_dropped(settings));
}

}  // namespace

Facts describe(const Settings& settings, const Schedule& schedule, const Strategy& strategy) {
  const auto& [grid, model] = settings.medium;
  Facts facts{
      {"grid", fmt::format("{} nodes, {} with the {}{}; order {}{}", format_nodes(grid.nodes),
                           format_nodes(grid.padded_nodes()), grid.sponge ? "sponge" : "CPML",
                           grid.free_surface ? "; free surface" : "", grid.order,
                           settings.slabs > 1 ? fmt::format("; in {} slabs", settings.slabs) : "")},
      {"velocity", fmt::format("{:g} to {:g} m/s", model.lowest, model.highest)},
      {"source", describe_source(settings)},
      {"accuracy", describe_accuracy(settings)},
      {"steps", fmt::format("{} of {:.4g} s in each shot{}", schedule.steps.count(),
                            settings.timing.step, strategy.two_steps ? ", two in a pass" : "")},
      {"traces", describe_traces(settings)}};
  if (!settings.snapshots.times.empty()) {
    facts.emplace_back("snapshots", fmt::format("{} of {} nodes in each shot, {} in memory at once",
                                                settings.snapshots.times.size(),
                                                format_nodes(settings.snapshots.grid.nodes),
                                                schedule.snapshot_slots));
  }
  if (settings.purpose != Purpose::forward) {
    const std::int64_t samples = History::all_samples(schedule);
    facts.emplace_back("forward field", fmt::format("{} samples, {}", samples,
                                                    strategy.segment_samples == samples
                                                        ? "all stored"
                                                        : fmt::format("recomputed {} at a time",
                                                                      strategy.segment_samples)));
  }
  return facts;
}

Outcome describe_fit(const hdf5::File& result) {
  const auto scalar = [&](const char* name) { return result.dataset(name).read<double>().at(0); };
  double all = 1;
  for (const char* axis : {"/shot", "/receiver", "/time"})
    all *= unchecked_count(result.dataset(axis).shape());
  const double used = scalar("/used_samples");
  Outcome outcome{{{"observed", fmt::format("{:.0f} of {:.0f} samples used", used, all)}}};
  if (result.contains("/misfit"))
    outcome.facts.emplace_back("misfit", fmt::format("{:.6g}", scalar("/misfit")));
  if (used == 0)
    outcome.warnings.emplace_back(
        "no observed sample was used: all are NaN, dead, dropped or of weight 0");
  return outcome;
}

}  // namespace kiln::wave
