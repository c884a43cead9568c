#pragma once

#include <cstdint>

#include "host/run/job.hpp"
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
  /// The step at which the next snapshot is complete, or else the last.
  std::int64_t next_stop() const;
  /// Adds to `idle_seconds` any wait for the writer.
  void add_to_snapshots(double& idle_seconds);
  void write_finished_snapshots(Sink& sink);

  const Schedule& schedule_;
  Solver& solver_;
  std::int64_t index_;
  SnapshotGrid snapshot_grid_;
  Sources sources_;
  Gather gather_;
  bool on_engine_ = false;

  std::size_t snapshots_begun_ = 0;
  std::size_t snapshots_finished_ = 0;
};

}  // namespace kiln::wave
