#include "host/wave/shot.hpp"

#include <utility>

#include "host/core/stopwatch.hpp"
#include "host/run/host_memory.hpp"
#include "host/run/sink.hpp"
#include "host/wave/output.hpp"

namespace kiln::wave {

Shot::Shot(const Settings& settings, const Schedule& schedule, Solver& solver, std::int64_t index)
    : schedule_(schedule),
      solver_(solver),
      index_(index),
      snapshot_grid_(settings.snapshots.grid.within(solver.storage().own[2])),
      sources_(fire_shot(settings, schedule, solver.storage(), index)),
      gather_(settings, schedule.unwarper, solver.storage().own[2], index, sources_.scale) {}

void Shot::take_over_engine() {
  if (!std::exchange(on_engine_, true)) solver_.start(sources_, gather_);
}

Progress Shot::advance(Sink& sink, double seconds) {
  take_over_engine();
  double idle_seconds = 0;
  const double busy_seconds =
      solver_.record(gather_, next_stop(), seconds, [&] { add_to_snapshots(idle_seconds); });
  write_finished_snapshots(sink);
  const std::int64_t steps_done = solver_.propagator().step() - schedule_.steps.first;
  if (steps_done == schedule_.steps.count()) std::move(gather_).write(sink);
  return {static_cast<double>(steps_done) / static_cast<double>(schedule_.steps.count()),
          busy_seconds - idle_seconds};
}

std::int64_t Shot::next_stop() const {
  const auto& weights = schedule_.snapshot_weights;
  if (snapshots_finished_ == weights.size()) return schedule_.steps.last;
  return (weights[snapshots_finished_].end_step() - 1) * schedule_.warp.stride();
}

void Shot::add_to_snapshots(double& idle_seconds) {
  const auto& weights = schedule_.snapshot_weights;
  const std::int64_t now = solver_.propagator().step() / schedule_.warp.stride();
  for (; snapshots_begun_ < weights.size() && weights[snapshots_begun_].first_step == now;
       ++snapshots_begun_) {
    Solver::SnapshotSlot& slot = solver_.slot_of(snapshots_begun_);
    if (slot.written.valid()) {
      solver_.engine().memory().wait();
      const Stopwatch waiting;
      slot.written.get();
      idle_seconds += waiting.seconds();
    }
    slot.sum.clear();
  }
  const Wavefield& field = solver_.propagator().field();
  for (std::size_t i = snapshots_finished_; i < snapshots_begun_; ++i) {
    solver_.engine().accumulate(snapshot_grid_,
                                static_cast<float>(sources_.scale * weights[i].at(now)),
                                field.pressure(), field.layout(), solver_.slot_of(i).sum.data());
  }
}

void Shot::write_finished_snapshots(Sink& sink) {
  for (; snapshots_finished_ < snapshots_begun_ && next_stop() == solver_.propagator().step();
       ++snapshots_finished_) {
    Solver::SnapshotSlot& slot = solver_.slot_of(snapshots_finished_);
    slot.written = write_snapshot(sink, index_, static_cast<std::int64_t>(snapshots_finished_),
                                  snapshot_grid_, solver_.engine().memory(), slot.sum.data());
  }
}

void Shot::state(Archive& archive) {
  take_over_engine();
  archive(snapshots_begun_, snapshots_finished_, gather_, solver_.propagator());
  for (std::size_t i = snapshots_finished_; i < snapshots_begun_; ++i) {
    const Buffer<float>& sum = solver_.slot_of(i).sum;
    archive_memory(archive, solver_.engine().memory(), sum.data(), sum.bytes());
  }
}

}  // namespace kiln::wave
