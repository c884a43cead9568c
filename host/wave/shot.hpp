#pragma once

#include <cstdint>
#include <vector>

#include "host/run/job.hpp"
#include "host/wave/gather.hpp"
#include "host/wave/points.hpp"
#include "host/wave/solver.hpp"

namespace kiln::wave {

/// One shot, from rest to its traces and snapshots. Making it does not touch the engine.
class Shot final : public Task {
 public:
  Shot(const Settings& settings, const Schedule& schedule, Solver& solver, std::int64_t index);

  Progress advance(Sink& sink, double seconds) override;
  void state(Archive& archive) override;

 private:
  void take_over_engine();
  std::int64_t end_of_stretch(double seconds) const;
  void upload_amplitudes(std::int64_t end);
  void run_stretch(std::int64_t end);
  void add_to_snapshots();
  void write_finished_snapshots(Sink& sink);
  Solver::SnapshotSlot& slot_of(std::size_t snapshot) const;

  const Settings& settings_;
  const Schedule& schedule_;
  Solver& solver_;
  std::int64_t index_;

  InjectionMatrix injection_;
  std::vector<Pulse> pulses_;  ///< For each source, relative to the strongest.
  std::int64_t silent_from_;   ///< The step from which no source fires.
  Gather gather_;
  bool on_engine_ = false;

  std::int64_t step_;
  std::size_t snapshots_begun_ = 0;
  std::size_t snapshots_finished_ = 0;
};

}  // namespace kiln::wave
