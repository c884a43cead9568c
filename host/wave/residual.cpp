#include "host/wave/residual.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/core/error.hpp"
#include "host/core/parallel.hpp"

namespace kiln::wave {

Residual::Residual(const Settings& settings, std::int64_t shot)
    : settings_(settings),
      shot_(shot),
      traces_(settings.survey.receivers_per_shot() * settings.timing.samples) {
  const std::int64_t samples = settings.timing.samples;
  settings.observed->read(shot, {0, settings.survey.receivers_per_shot()}, samples, traces_.data());
  const auto infinite =
      std::ranges::find_if(traces_, [](float value) { return std::isinf(value); });
  if (infinite == traces_.end()) return;
  const std::int64_t place = infinite - traces_.begin();
  refuse("{}: sample {} of receiver {} in shot {} is infinite; use NaN to leave a sample out",
         settings.observed->path.string(), place % samples, place / samples, shot);
}

Fit Residual::make_adjoint_sources(const Gather& gather, std::span<const float> modelled,
                                   const TraceUnwarper& unwarper, const StepRange& steps,
                                   Sources& sources) && {
  constexpr std::int64_t receivers_together = 16;
  const Imaging& imaging = settings_.imaging;
  const std::int64_t receivers = settings_.survey.receivers_per_shot();
  const std::int64_t samples = settings_.timing.samples;
  const bool migrating = settings_.purpose == Purpose::migrate;

  // ∂J/∂(modelled sample). Migration sends back the weighted observed data instead.
  const auto derivative = [&](std::int64_t receiver, std::int64_t time, Fit& fit) {
    const std::int64_t i = receiver * samples + time;
    const double difference = (imaging.subtract_modelled ? double{modelled[i]} : 0) - traces_[i];
    if (std::isnan(difference)) return 0.0;
    const double weight = imaging.weights.at(shot_, receiver, time);
    fit.misfit += weight * weight * difference * difference / 2;
    fit.samples += weight != 0 ? 1 : 0;
    return (migrating ? -weight : weight * weight) * difference;
  };
  std::vector<Fit> fits(receivers);
  std::vector<double> peaks(gather.points().size());
  sources.pulses.resize(peaks.size());
  // Each pulse is made at a peak of 1, which keeps it clear of float32's limits.
  parallel_for(receivers, receivers_together, [&](std::int64_t begin, std::int64_t end) {
    thread_local Fourier fourier;
    std::vector<double> exact(samples);
    std::vector<float> trace(samples);
    for (std::int64_t receiver = begin; receiver < end; ++receiver) {
      const std::int64_t point = gather.point_of(receiver);
      if (point < 0) continue;
      double peak = 0;
      for (std::int64_t time = 0; time < samples; ++time) {
        exact[time] = derivative(receiver, time, fits[receiver]);
        peak = std::max(peak, std::abs(exact[time]));
      }
      if (peak == 0) continue;
      peaks[point] = peak;
      std::ranges::transform(exact, trace.begin(),
                             [&](double value) { return static_cast<float>(value / peak); });
      Pulse& pulse = sources.pulses[point];
      pulse = {-steps.last, std::vector<float>(unwarper.recorded())};
      unwarper.transposed(trace, pulse.values, fourier);
      std::ranges::reverse(pulse.values);
    }
  });

  sources.scale = peaks.empty() ? 0 : std::ranges::max(peaks);
  parallel_for(std::ssize(peaks), receivers_together, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t point = begin; point < end; ++point) {
      for (float& value : sources.pulses[point].values)
        value *= static_cast<float>(peaks[point] / sources.scale);
    }
  });
  traces_ = LargeVector<float>();
  return std::accumulate(fits.begin(), fits.end(), Fit{}, [](const Fit& a, const Fit& b) {
    return Fit{a.misfit + b.misfit, a.samples + b.samples};
  });
}

}  // namespace kiln::wave
