#pragma once

#include <cstdint>

#include "host/run/job.hpp"
#include "host/wave/correlator.hpp"
#include "host/wave/history.hpp"
#include "host/wave/residual.hpp"
#include "host/wave/solver.hpp"

namespace kiln::wave {

/// What gradients and migration hold besides a Solver.
struct AdjointSolver {
  AdjointSolver(const Settings& settings, const Schedule& schedule, Solver& solver, Team& team,
                std::int64_t segment_samples);

  static double engine_bytes(const Settings& settings, const Schedule& schedule,
                             const Storage& storage, std::int64_t segment_samples);
  static double host_bytes(const Settings& settings, const Schedule& schedule,
                           const Storage& storage);

  /// Its steps are the forward run's, negated.
  Propagator propagator;
  History history;
  Correlator correlator;
  /// For every step, so that the adjoint field is as smooth in time as the forward one.
  TraceUnwarper unwarper;
};

/// One shot's share of a gradient or an image, by the adjoint-state method: a forward run, and then
/// a run backwards in time from the receivers. Making it does not touch the engine.
class ImagingShot final : public Task {
 public:
  ImagingShot(const Settings& settings, const Schedule& schedule, Solver& solver,
              AdjointSolver& adjoint, std::int64_t index);

  Progress advance(Sink& sink, double seconds) override;
  /// The history is too large to save. After a checkpoint it is computed again.
  void state(Archive& archive) override;

 private:
  void take_over_engine();
  double run_forward(Sink& sink, double seconds);
  void turn_around(Sink& sink);
  double replay_to(std::int64_t step, double seconds);
  double run_backward(double seconds);

  const Settings& settings_;
  const Schedule& schedule_;
  Solver& solver_;
  AdjointSolver& adjoint_;
  std::int64_t index_;
  Sources sources_;
  Gather gather_;
  Residual residual_;
  Sources adjoint_sources_;
  bool on_engine_ = false;
  bool replaying_ = false;
  bool backward_ = false;
};

}  // namespace kiln::wave
