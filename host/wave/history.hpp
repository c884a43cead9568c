#pragma once

#include <cstdint>
#include <vector>

#include "host/wave/propagator.hpp"

namespace kiln::wave {

/// A shot's forward field at every stride, for an adjoint run to read from last to first.
///
/// It holds one segment of those samples at a time. Earlier segments are computed again, with the
/// same bits, from copies of the wavefield at their starts. Segments are numbered from the last.
class History {
 public:
  History(Engine& engine, const Schedule& schedule, const Storage& storage, Blend blend,
          std::int64_t segment_samples);

  static std::int64_t all_samples(const Schedule& schedule);
  /// The length of segment that takes the least memory.
  static std::int64_t leanest_segment(const Schedule& schedule, const Storage& storage);
  static double bytes(const Schedule& schedule, const Storage& storage,
                      std::int64_t segment_samples);

  /// Forgets everything, and waits for the last segment.
  void clear();
  /// Call this at every stride of the forward run, and of any replay.
  void observe(Propagator& forward);

  bool holds(std::int64_t step) const { return step >= earliest_ && step <= latest_; }
  std::int64_t earliest() const { return earliest_; }
  const float* at(std::int64_t step) const;

  /// Waits for the segment with this step, and takes `forward` back to where its replay can begin.
  void rewind(Propagator& forward, std::int64_t step);

 private:
  struct Restart {
    Buffer<float> copy;
    bool saved = false;
  };

  std::int64_t samples_after(std::int64_t step) const { return (steps_.last - step) / stride_; }
  std::int64_t segment_of(std::int64_t step) const {
    return samples_after(step) / std::ssize(samples_);
  }
  void wait_for(std::int64_t segment);

  Engine& engine_;
  StepRange steps_;
  int stride_;
  Blend blend_;
  std::vector<Buffer<float>> samples_;
  /// For the segments from 1 on. The last in time needs none, nor does the one that starts at rest.
  std::vector<Restart> restarts_;
  std::int64_t segment_ = 0;
  std::int64_t earliest_ = 0;  ///< Of the steps held.
  std::int64_t latest_ = -1;
};

}  // namespace kiln::wave
