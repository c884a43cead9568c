#include "host/wave/solver.hpp"

#include <algorithm>

namespace kiln::wave {
namespace {

/// Long enough that the wait at its end costs nothing, and short enough that its buffers stay
/// small.
std::int64_t choose_stretch(const Survey& survey, int stride) {
  constexpr std::int64_t buffer_values = 4 << 20;
  constexpr std::int64_t longest = 1024;
  const std::int64_t rows =
      buffer_values / std::max<std::int64_t>(std::ssize(survey.receiver_positions), 1);
  return std::clamp<std::int64_t>(
      std::min(rows * stride, buffer_values / survey.sources_per_shot()), 1, longest);
}

std::int64_t sample_count(const Survey& survey, int stride) {
  return divide_up<std::int64_t>(choose_stretch(survey, stride), stride) *
         std::ssize(survey.receiver_positions);
}

}  // namespace

Solver::Solver(const Settings& settings, const Schedule& schedule, const Backend& backend)
    : engine(make_engine(backend, settings.medium.grid)),
      wavefield(*engine, settings.medium, Storage(settings.medium.grid, backend.gpu.has_value()),
                settings.timing.step, settings.wavelet.frequency),
      stretch_steps(choose_stretch(settings.survey, schedule.warp.stride())),
      amplitudes(engine->memory(), stretch_steps * settings.survey.sources_per_shot()),
      samples(engine->memory(), sample_count(settings.survey, schedule.warp.stride())),
      snapshot_slots(schedule.snapshot_slots) {
  for (SnapshotSlot& slot : snapshot_slots)
    slot.sum = Buffer<float>(engine->memory(), settings.snapshots.grid.size());
}

double Solver::bytes(const Settings& settings, const Schedule& schedule, bool on_gpu) {
  const Survey& survey = settings.survey;
  const int stride = schedule.warp.stride();
  const double floats =
      static_cast<double>(choose_stretch(survey, stride) * survey.sources_per_shot() +
                          sample_count(survey, stride)) +
      schedule.snapshot_slots * static_cast<double>(settings.snapshots.grid.size());
  constexpr std::size_t source_bytes =
      (2 * sizeof(std::int64_t) + sizeof(InjectionTap)) * point_rows * point_width;
  return Storage(settings.medium.grid, on_gpu).bytes() + floats * sizeof(float) +
         static_cast<double>(survey.receiver_positions.size() * sizeof(GridPoint) +
                             survey.sources_per_shot() * source_bytes);
}

}  // namespace kiln::wave
