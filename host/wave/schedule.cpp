#include "host/wave/schedule.hpp"

#include <algorithm>

namespace kiln::wave {
namespace {

/// No wave on the grid is faster than two cells a wavelength at the highest velocity, so a
/// wavelet's noise above that is left out.
double useful_bandwidth(const Settings& settings) {
  return std::min(settings.wavelet.bandwidth,
                  settings.medium.model.highest / (2 * settings.medium.grid.smallest_spacing()));
}

std::int64_t first_firing(const PulseMaker& pulses, const Survey& survey) {
  Fourier fourier;
  return pulses.at(std::ranges::min(survey.delays.values), fourier).first_step;
}

std::vector<Pulse> weigh_snapshots(const TimeWarp& warp, const StepRange& steps,
                                   const std::vector<double>& times) {
  std::vector<Pulse> all;
  if (times.empty()) return all;
  const PulseMaker maker = PulseMaker::for_snapshot(warp, times.back());
  const std::int64_t stride = warp.stride();
  Fourier fourier;
  for (const double time : times) {
    const Pulse pulse = maker.at(time, fourier);
    // The field is at rest up to the first step.
    Pulse weights{std::max(pulse.first_step / stride, steps.first / stride + 1)};
    std::int64_t end = std::min((pulse.end_step() - 1) / stride, steps.last / stride) + 1;
    if (!all.empty()) {
      weights.first_step = std::max(weights.first_step, all.back().first_step);
      end = std::max(end, all.back().end_step());
    }
    for (std::int64_t i = weights.first_step; i < std::max(end, weights.first_step + 1); ++i) {
      weights.values.push_back(pulse.at(i * stride));
    }
    all.push_back(std::move(weights));
  }
  return all;
}

int most_at_once(const std::vector<Pulse>& weights) {
  int most = 0;
  for (auto newest = weights.begin(), oldest = newest; newest != weights.end(); ++newest) {
    while (oldest->end_step() <= newest->first_step) ++oldest;
    most = std::max(most, static_cast<int>(newest - oldest) + 1);
  }
  return most;
}

}  // namespace

Schedule::Schedule(const Settings& settings)
    : warp(settings.timing.step, useful_bandwidth(settings), settings.timing.correction),
      source_pulses(PulseMaker::for_source(warp, settings.wavelet,
                                           std::ranges::min(settings.survey.delays.values),
                                           std::ranges::max(settings.survey.delays.values))),
      steps(
          plan_steps(warp, first_firing(source_pulses, settings.survey), settings.timing.duration)),
      unwarper(warp, steps, warp.stride(), settings.timing.sample_interval),
      snapshot_weights(weigh_snapshots(warp, steps, settings.snapshots.times)),
      // One more than are summed at once lets the writer work while the engine goes on.
      snapshot_slots(std::min(most_at_once(snapshot_weights) + 1,
                              static_cast<int>(snapshot_weights.size()))) {}

}  // namespace kiln::wave
