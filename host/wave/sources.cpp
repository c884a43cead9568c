#include "host/wave/sources.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/parallel.hpp"

namespace kiln::wave {

LargeVector<float> Sources::amplitudes(std::int64_t begin, std::int64_t end) const {
  std::int64_t silent_from = begin;
  for (const Pulse& pulse : pulses) silent_from = std::max(silent_from, pulse.end_step());
  const std::int64_t steps = std::min(end, silent_from) - begin;
  const std::int64_t points = std::ssize(pulses);
  LargeVector<float> values(steps * points);
  constexpr std::int64_t points_together = 256;
  parallel_for(points, points_together, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t step = 0; step < steps; ++step) {
      for (std::int64_t point = first; point < last; ++point)
        values[step * points + point] = pulses[point].at(begin + step);
    }
  });
  return values;
}

Sources fire_shot(const Settings& settings, const Schedule& schedule, const Storage& storage,
                  std::int64_t shot) {
  const Grid& grid = settings.medium.grid;
  const std::vector<Source> firing = settings.survey.sources(shot);
  double strongest = 0;
  for (const Source& source : firing) strongest = std::max(strongest, std::abs(source.amplitude));

  const double unit = grid.smallest_spacing();
  Sources sources{.scale = strongest * settings.wavelet.peak * (unit / grid.spacing[0]) *
                           (unit / grid.spacing[1]) / grid.spacing[2]};
  std::vector<GridPoint> points;
  Fourier fourier;
  for (const Source& source : firing) {
    if (source.amplitude == 0) continue;
    points.push_back(locate(grid, source.position));
    Pulse& pulse = sources.pulses.emplace_back(schedule.source_pulses.at(source.delay, fourier));
    for (float& value : pulse.values) value *= static_cast<float>(source.amplitude / strongest);
  }
  sources.injection = make_injection(settings.medium, settings.timing.step, storage, points);
  return sources;
}

}  // namespace kiln::wave
