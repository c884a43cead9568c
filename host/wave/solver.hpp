#pragma once

#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <vector>

#include "host/wave/gather.hpp"
#include "host/wave/propagator.hpp"

namespace kiln::wave {

/// An engine, and what it holds to run shots forward. Shots use it in turn.
class Solver {
 public:
  struct SnapshotSlot {
    Buffer<float> sum;
    std::future<void> written;  ///< Valid while the writer may still read the sum.
  };

  Solver(const Settings& settings, const Schedule& schedule, const Backend& backend,
         const Storage& storage, Team& team);

  /// What a solver takes of its engine's memory.
  static double bytes(const Settings& settings, const Schedule& schedule, const Storage& storage);

  Engine& engine() { return *engine_; }
  const Storage& storage() const { return storage_; }
  Propagator& propagator() { return propagator_; }
  SnapshotSlot& slot_of(std::size_t snapshot) { return slots_[snapshot % slots_.size()]; }

  void start(const Sources& sources, const Gather& gather);
  /// Runs for about that long, but not past `end`, and adds to the gather. Returns the engine's
  /// time.
  double record(Gather& gather, std::int64_t end, double seconds,
                const std::function<void()>& at_each_stride);

 private:
  const Schedule& schedule_;
  Team& team_;
  Storage storage_;
  std::unique_ptr<Engine> engine_;
  Propagator propagator_;
  Buffer<GridPoint> receivers_;
  std::int64_t sample_rows_;
  Buffer<float> samples_;  ///< [stride, receiver]
  std::vector<SnapshotSlot> slots_;
};

}  // namespace kiln::wave
