#pragma once

#include <cstdint>
#include <functional>

#include "host/wave/sources.hpp"
#include "host/wave/wavefield.hpp"

namespace kiln::wave {

/// A wavefield, driven by sources. It runs a stretch of steps at a time, so that its memory does
/// not grow with their number.
class Propagator {
 public:
  Propagator(Engine& engine, const Settings& settings, const Storage& storage, Team& team);

  /// Of the engine's memory, with that many points as its sources.
  static double bytes(const Storage& storage, std::int64_t points);

  Wavefield& field() { return field_; }
  std::int64_t step() const { return step_; }

  /// Puts the field at rest, at that step. `sources` must outlive the run.
  void start(const Sources& sources, std::int64_t step);
  /// Goes back to a step: to what Wavefield::save left in `copy`, or to rest if that is null.
  void rewind(std::int64_t step, const float* copy);

  /// Where a stretch of about that long would end. This has no effect on results.
  std::int64_t reach(double seconds) const;
  /// Runs a stretch, and returns the seconds that it took.
  double run_to(std::int64_t end, const std::function<void()>& after_each_step);

  void state(Archive& archive) { archive(step_, field_); }

 private:
  Memory& memory_;
  Wavefield field_;
  const Sources* sources_ = nullptr;
  Buffer<std::int64_t> nodes_;
  Buffer<std::int64_t> first_tap_;
  Buffer<InjectionTap> taps_;
  Buffer<float> amplitudes_;
  std::int64_t step_ = 0;
  double steps_per_second_ = 0;
};

/// How many rows of that many values a stretch may send to or from the engine. The wait at its end
/// then costs nothing, and its buffers stay small.
std::int64_t rows_in_stretch(std::int64_t values);

}  // namespace kiln::wave
