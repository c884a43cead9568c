#pragma once

#include <cstdint>
#include <vector>

#include "host/wave/settings.hpp"
#include "host/wave/time_warp.hpp"

namespace kiln::wave {

/// What happens at which step. It is the same for all shots.
struct Schedule {
  explicit Schedule(const Settings& settings);

  TimeWarp warp;
  PulseMaker source_pulses;
  StepRange steps;
  TraceUnwarper unwarper;

  /// For each snapshot, the weights of the fields at every stride: here a Pulse counts in strides.
  /// Their first steps never fall, nor do their ends.
  std::vector<Pulse> snapshot_weights;
  /// How many snapshots are being summed or written at once. Snapshot i uses slot i modulo this.
  int snapshot_slots = 0;
};

}  // namespace kiln::wave
