#include "host/wave/imaging_shot.hpp"

#include <algorithm>
#include <utility>

#include "host/core/stopwatch.hpp"
#include "host/wave/output.hpp"

namespace kiln::wave {

AdjointSolver::AdjointSolver(const Settings& settings, const Schedule& schedule, Solver& solver,
                             Team& team, std::int64_t segment_samples)
    : propagator(solver.engine(), settings, solver.storage(), team),
      history(solver.engine(), schedule, solver.storage(),
              settings.purpose == Purpose::gradient ? rate_of_change() : mean_pressure(),
              segment_samples),
      correlator(solver.engine(), settings, solver.storage()),
      unwarper(schedule.warp, schedule.steps, 1, settings.timing.sample_interval) {}

double AdjointSolver::engine_bytes(const Settings& settings, const Schedule& schedule,
                                   const Storage& storage, std::int64_t segment_samples) {
  return Propagator::bytes(storage, settings.survey.receivers_per_shot()) +
         History::bytes(schedule, storage, segment_samples) +
         Correlator::engine_bytes(settings, storage);
}

double AdjointSolver::host_bytes(const Settings& settings, const Schedule& schedule,
                                 const Storage& storage) {
  const std::int64_t receivers = settings.survey.receivers_per_shot();
  // Observed traces and injections are there for this shot and the next.
  const auto trace_values =
      static_cast<double>(3 * settings.timing.samples + schedule.steps.count());
  return static_cast<double>(receivers) * trace_values * sizeof(float) +
         2 * injection_bytes(storage, receivers) + Correlator::host_bytes(settings, storage);
}

ImagingShot::ImagingShot(const Settings& settings, const Schedule& schedule, Solver& solver,
                         AdjointSolver& adjoint, std::int64_t index)
    : settings_(settings),
      schedule_(schedule),
      solver_(solver),
      adjoint_(adjoint),
      index_(index),
      sources_(fire_shot(settings, schedule, solver.storage(), index)),
      gather_(settings, schedule.unwarper, solver.storage().own[2], index, sources_.scale),
      residual_(settings, index),
      adjoint_sources_{make_injection(settings.medium, settings.timing.step, solver.storage(),
                                      gather_.points())} {}

void ImagingShot::take_over_engine() {
  if (std::exchange(on_engine_, true)) return;
  adjoint_.history.clear();
  adjoint_.correlator.clear();
  adjoint_.propagator.start(adjoint_sources_, -schedule_.steps.last);
  solver_.start(sources_, gather_);
}

Progress ImagingShot::advance(Sink& sink, double seconds) {
  take_over_engine();
  const StepRange& steps = schedule_.steps;
  const int stride = schedule_.warp.stride();
  const auto share = [&](std::int64_t done) {
    return static_cast<double>(done) / static_cast<double>(2 * steps.count());
  };
  if (!backward_) {
    const double compute_seconds = run_forward(sink, seconds);
    return {share(solver_.propagator().step() - steps.first), compute_seconds};
  }

  // The latest forward sample that the adjoint run has not yet met.
  const auto next_sample = [&] {
    return steps.first + (-adjoint_.propagator.step() - steps.first) / stride * stride;
  };
  const double compute_seconds = adjoint_.history.holds(next_sample())
                                     ? run_backward(seconds)
                                     : replay_to(next_sample(), seconds);
  if (next_sample() > steps.first)
    return {share(steps.count() + steps.last + adjoint_.propagator.step()), compute_seconds};
  adjoint_.correlator.write(sink, sources_.scale, adjoint_sources_.scale, stride);
  return {1, compute_seconds};
}

double ImagingShot::run_forward(Sink& sink, double seconds) {
  Propagator& forward = solver_.propagator();
  const double compute_seconds = solver_.record(gather_, schedule_.steps.last, seconds,
                                                [&] { adjoint_.history.observe(forward); });
  if (forward.step() < schedule_.steps.last) return compute_seconds;
  const Stopwatch turning;
  turn_around(sink);
  return compute_seconds + turning.seconds();
}

void ImagingShot::turn_around(Sink& sink) {
  const std::int64_t receivers = settings_.survey.receivers_per_shot();
  LargeVector<float> traces = gather_.traces({0, receivers});
  const Fit fit = std::move(residual_).make_adjoint_sources(gather_, traces, adjoint_.unwarper,
                                                            schedule_.steps, adjoint_sources_);
  backward_ = true;

  sink.later(0, [&settings = settings_, shot = index_](Part& part) {
    write_positions(part, settings.survey, shot);
  });
  if (settings_.write_traces)
    sink.put("/traces", {{index_, 0, 0}, {1, receivers, settings_.timing.samples}},
             std::move(traces));
  sink.add("/used_samples", std::span(&fit.samples, 1));
  if (settings_.purpose != Purpose::gradient) return;
  sink.add("/misfit", std::span(&fit.misfit, 1));
  sink.put("/shot_misfit", {{index_}, {1}}, std::vector{fit.misfit});
}

double ImagingShot::replay_to(std::int64_t step, double seconds) {
  Propagator& forward = solver_.propagator();
  if (!replaying_) adjoint_.history.rewind(forward, step);
  const std::int64_t end = std::min(step, forward.reach(seconds));
  replaying_ = end < step;
  return forward.run_to(end, [&] {
    if (forward.step() % schedule_.warp.stride() == 0) adjoint_.history.observe(forward);
  });
}

/// The forward field's change from step n − 1 to n meets the adjoint field's from n to n − 1.
double ImagingShot::run_backward(double seconds) {
  Propagator& backward = adjoint_.propagator;
  const History& history = adjoint_.history;
  return backward.run_to(std::min(1 - history.earliest(), backward.reach(seconds)), [&] {
    const std::int64_t step = 1 - backward.step();
    adjoint_.correlator.add(backward.field(),
                            step % schedule_.warp.stride() == 0 ? history.at(step) : nullptr);
  });
}

void ImagingShot::state(Archive& archive) {
  take_over_engine();
  archive(backward_);
  if (!backward_) return archive(gather_, solver_.propagator());
  archive(adjoint_sources_.pulses, adjoint_sources_.scale, adjoint_.propagator,
          adjoint_.correlator);
}

}  // namespace kiln::wave
