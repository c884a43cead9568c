#include "host/wave/solver.hpp"

#include <algorithm>

namespace kiln::wave {

Solver::Solver(const Settings& settings, const Schedule& schedule, const Backend& backend,
               const Storage& storage, Team& team)
    : schedule_(schedule),
      team_(team),
      storage_(storage),
      engine_(make_engine(backend, settings.medium.grid)),
      propagator_(*engine_, settings, storage, team),
      sample_rows_(rows_in_stretch(settings.survey.receivers_per_shot())),
      samples_(engine_->memory(), sample_rows_ * settings.survey.receivers_per_shot()),
      slots_(schedule.snapshot_slots) {
  for (SnapshotSlot& slot : slots_)
    slot.sum = {engine_->memory(), settings.snapshots.grid.within(storage.own[2]).size()};
}

double Solver::bytes(const Settings& settings, const Schedule& schedule, const Storage& storage) {
  const std::int64_t receivers = settings.survey.receivers_per_shot();
  const double floats =
      static_cast<double>(rows_in_stretch(receivers) * receivers) +
      schedule.snapshot_slots *
          static_cast<double>(settings.snapshots.grid.within(storage.own[2]).size());
  return Propagator::bytes(storage, settings.survey.sources_per_shot()) + floats * sizeof(float) +
         static_cast<double>(receivers * sizeof(GridPoint));
}

void Solver::start(const Sources& sources, const Gather& gather) {
  receivers_.assign(engine_->memory(), gather.points());
  propagator_.start(sources, schedule_.steps.first);
}

double Solver::record(Gather& gather, std::int64_t end, double seconds,
                      const std::function<void()>& at_each_stride) {
  const int stride = schedule_.warp.stride();
  end = team_.least(
      std::min({end, propagator_.reach(seconds), propagator_.step() + sample_rows_ * stride}));
  const Wavefield& field = propagator_.field();
  const std::span<const GridPoint> receivers(receivers_.data(), gather.points().size());
  std::int64_t rows = 0;
  const double compute_seconds = propagator_.run_to(end, [&] {
    if (propagator_.step() % stride != 0) return;
    float* row = samples_.data() + rows++ * receivers.size();
    if (!receivers.empty()) engine_->sample(receivers, field.pressure(), field.layout(), row);
    at_each_stride();
  });
  const std::span<float> room = gather.add_rows(rows);
  if (!room.empty()) engine_->memory().download(room.data(), samples_.data(), room.size_bytes());
  return compute_seconds;
}

}  // namespace kiln::wave
