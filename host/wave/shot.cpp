#include "host/wave/shot.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/stopwatch.hpp"
#include "host/run/host_memory.hpp"
#include "host/run/sink.hpp"
#include "host/wave/output.hpp"

namespace kiln::wave {
namespace {

double strongest_amplitude(const std::vector<Source>& sources) {
  double strongest = 0;
  for (const Source& source : sources) strongest = std::max(strongest, std::abs(source.amplitude));
  return strongest;
}

/// The engine works with sources of size 1 on a grid of spacing 1, so that no choice of units can
/// underflow. This turns its pressures into the real ones.
double pressure_scale(const Settings& settings, std::int64_t shot) {
  const Grid& grid = settings.medium.grid;
  const double unit = grid.smallest_spacing();
  return strongest_amplitude(settings.survey.sources(shot)) * settings.wavelet.peak *
         (unit / grid.spacing[0]) * (unit / grid.spacing[1]) / grid.spacing[2];
}

}  // namespace

Shot::Shot(const Settings& settings, const Schedule& schedule, Solver& solver, std::int64_t index)
    : settings_(settings),
      schedule_(schedule),
      solver_(solver),
      index_(index),
      silent_from_(schedule.steps.first),
      gather_(settings, schedule.unwarper, index, pressure_scale(settings, index)),
      step_(schedule.steps.first) {
  const std::vector<Source> sources = settings.survey.sources(index);
  const double strongest = strongest_amplitude(sources);
  std::vector<GridPoint> points;
  Fourier fourier;
  for (const Source& source : sources) {
    if (source.amplitude == 0) continue;
    points.push_back(locate(settings.medium.grid, source.position));
    Pulse& pulse = pulses_.emplace_back(schedule.source_pulses.at(source.delay, fourier));
    for (float& value : pulse.values) value *= static_cast<float>(source.amplitude / strongest);
    silent_from_ = std::max(silent_from_, pulse.end_step());
  }
  injection_ =
      make_injection(settings.medium, settings.timing.step, solver.wavefield.layout(), points);
}

void Shot::take_over_engine() {
  if (std::exchange(on_engine_, true)) return;
  Memory& memory = solver_.engine->memory();
  solver_.wavefield.set_at_rest();
  solver_.receivers.assign(memory, gather_.points());
  solver_.injection_nodes.assign(memory, injection_.nodes);
  solver_.injection_first_tap.assign(memory, injection_.first_tap);
  solver_.injection_taps.assign(memory, injection_.taps);
  memory.wait();
}

Progress Shot::advance(Sink& sink, double seconds) {
  take_over_engine();
  Memory& memory = solver_.engine->memory();
  const std::int64_t begin = step_;
  const std::int64_t end = end_of_stretch(seconds);
  upload_amplitudes(end);

  const Stopwatch computing;
  run_stretch(end);
  memory.wait();
  const double compute_seconds = computing.seconds();
  solver_.steps_per_second = static_cast<double>(end - begin) / compute_seconds;

  const std::int64_t first = schedule_.steps.first;
  const int stride = schedule_.warp.stride();
  const std::span<float> rows = gather_.add_rows((end - first) / stride - (begin - first) / stride);
  if (!rows.empty()) memory.download(rows.data(), solver_.samples.data(), rows.size_bytes());
  write_finished_snapshots(sink);
  if (end == schedule_.steps.last) std::move(gather_).write(sink);
  return {static_cast<double>(end - first) / static_cast<double>(schedule_.steps.count()),
          compute_seconds};
}

/// A stretch also ends where a snapshot does, to hand it to the writer.
std::int64_t Shot::end_of_stretch(double seconds) const {
  const double affordable = std::clamp(solver_.steps_per_second * seconds, 1.0,
                                       static_cast<double>(solver_.stretch_steps));
  const std::int64_t end =
      std::min(step_ + static_cast<std::int64_t>(affordable), schedule_.steps.last);
  if (snapshots_finished_ == schedule_.snapshot_weights.size()) return end;
  return std::min(end, (schedule_.snapshot_weights[snapshots_finished_].end_step() - 1) *
                           schedule_.warp.stride());
}

void Shot::upload_amplitudes(std::int64_t end) {
  std::vector<float> amplitudes;
  for (std::int64_t step = step_; step < std::min(end, silent_from_); ++step) {
    for (const Pulse& pulse : pulses_) amplitudes.push_back(pulse.at(step));
  }
  solver_.amplitudes.assign(solver_.engine->memory(), amplitudes);
}

void Shot::run_stretch(std::int64_t end) {
  Engine& engine = *solver_.engine;
  Wavefield& field = solver_.wavefield;
  const Injection injection{std::ssize(injection_.nodes), solver_.injection_nodes.data(),
                            solver_.injection_first_tap.data(), solver_.injection_taps.data()};
  const std::span<const GridPoint> receivers(solver_.receivers.data(), gather_.points().size());
  const float* amplitudes = solver_.amplitudes.data();
  float* samples = solver_.samples.data();

  while (step_ < end) {
    field.step();
    if (step_ < silent_from_) engine.inject(injection, amplitudes, field.pressure());
    amplitudes += pulses_.size();
    if (++step_ % schedule_.warp.stride() != 0) continue;
    if (!receivers.empty()) engine.sample(receivers, field.pressure(), field.layout(), samples);
    samples += receivers.size();
    add_to_snapshots();
  }
}

Solver::SnapshotSlot& Shot::slot_of(std::size_t snapshot) const {
  return solver_.snapshot_slots[snapshot % solver_.snapshot_slots.size()];
}

void Shot::add_to_snapshots() {
  const auto& weights = schedule_.snapshot_weights;
  const std::int64_t now = step_ / schedule_.warp.stride();
  for (; snapshots_begun_ < weights.size() && weights[snapshots_begun_].first_step == now;
       ++snapshots_begun_) {
    Solver::SnapshotSlot& slot = slot_of(snapshots_begun_);
    if (slot.written.valid()) slot.written.get();
    slot.sum.clear();
  }
  for (std::size_t i = snapshots_finished_; i < snapshots_begun_; ++i) {
    solver_.engine->accumulate(
        settings_.snapshots.grid, static_cast<float>(gather_.scale() * weights[i].at(now)),
        solver_.wavefield.pressure(), solver_.wavefield.layout(), slot_of(i).sum.data());
  }
}

void Shot::write_finished_snapshots(Sink& sink) {
  const auto& weights = schedule_.snapshot_weights;
  for (; snapshots_finished_ < snapshots_begun_ &&
         (weights[snapshots_finished_].end_step() - 1) * schedule_.warp.stride() == step_;
       ++snapshots_finished_) {
    Solver::SnapshotSlot& slot = slot_of(snapshots_finished_);
    slot.written =
        write_snapshot(sink, index_, static_cast<std::int64_t>(snapshots_finished_),
                       settings_.snapshots.grid, solver_.engine->memory(), slot.sum.data());
  }
}

void Shot::state(Archive& archive) {
  take_over_engine();
  archive(step_, snapshots_begun_, snapshots_finished_, gather_, solver_.wavefield);
  for (std::size_t i = snapshots_finished_; i < snapshots_begun_; ++i) {
    const Buffer<float>& sum = slot_of(i).sum;
    archive_memory(archive, solver_.engine->memory(), sum.data(), sum.bytes());
  }
}

}  // namespace kiln::wave
