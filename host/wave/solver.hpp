#pragma once

#include <cstdint>
#include <future>
#include <memory>
#include <vector>

#include "host/run/backend.hpp"
#include "host/wave/engine.hpp"
#include "host/wave/schedule.hpp"
#include "host/wave/settings.hpp"
#include "host/wave/wavefield.hpp"

namespace kiln::wave {

/// An engine and all that it holds. Shots use it in turn, so its memory grows neither with their
/// number nor with their length: amplitudes go in, and samples come out, a stretch at a time.
struct Solver {
  struct SnapshotSlot {
    Buffer<float> sum;
    std::future<void> written;  ///< Valid while the writer may still read the sum.
  };

  Solver(const Settings& settings, const Schedule& schedule, const Backend& backend);

  /// What a solver for these settings takes of its engine's memory.
  static double bytes(const Settings& settings, const Schedule& schedule, bool on_gpu);

  std::unique_ptr<Engine> engine;
  Wavefield wavefield;

  /// The most steps in a stretch.
  std::int64_t stretch_steps;
  Buffer<float> amplitudes;  ///< [step, source]
  Buffer<float> samples;     ///< [stride, receiver]
  Buffer<GridPoint> receivers;
  Buffer<std::int64_t> injection_nodes;
  Buffer<std::int64_t> injection_first_tap;
  Buffer<InjectionTap> injection_taps;
  std::vector<SnapshotSlot> snapshot_slots;

  /// As last measured. It sizes stretches, and has no effect on results.
  double steps_per_second = 0;
};

}  // namespace kiln::wave
