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
    if (std::isnan(difference) || gather.point_of(receiver) < 0) return 0.0;
    const double weight = imaging.weights.at(shot_, receiver, time);
    fit.misfit += weight * weight * difference * difference / 2;
    fit.samples += weight != 0 ? 1 : 0;
    return (migrating ? -weight : weight * weight) * difference;
  };
  std::vector<Fit> fits(receivers);
  std::vector<double> peaks(receivers);
  parallel_for(receivers, receivers_together, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t receiver = begin; receiver < end; ++receiver) {
      for (std::int64_t time = 0; time < samples; ++time)
        peaks[receiver] =
            std::max(peaks[receiver], std::abs(derivative(receiver, time, fits[receiver])));
    }
  });

  sources.scale = std::ranges::max(peaks);
  sources.pulses.resize(gather.points().size());
  parallel_for(receivers, receivers_together, [&](std::int64_t begin, std::int64_t end) {
    thread_local Fourier fourier;
    std::vector<float> trace(samples);
    Fit counted_already;
    for (std::int64_t receiver = begin; receiver < end; ++receiver) {
      if (peaks[receiver] == 0) continue;
      for (std::int64_t time = 0; time < samples; ++time)
        trace[time] =
            static_cast<float>(derivative(receiver, time, counted_already) / sources.scale);
      Pulse& pulse = sources.pulses[gather.point_of(receiver)];
      pulse = {-steps.last, std::vector<float>(unwarper.recorded())};
      unwarper.transposed(trace, pulse.values, fourier);
      std::ranges::reverse(pulse.values);
    }
  });
  traces_ = LargeVector<float>();
  return std::accumulate(fits.begin(), fits.end(), Fit{}, [](const Fit& a, const Fit& b) {
    return Fit{a.misfit + b.misfit, a.samples + b.samples};
  });
}

}  // namespace kiln::wave
