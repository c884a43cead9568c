#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cuda/maths/wave_points.hpp"
#include "host/core/large_vector.hpp"
#include "host/run/sink.hpp"
#include "host/wave/settings.hpp"
#include "host/wave/time_warp.hpp"

namespace kiln::wave {

/// One shot's receivers, and what they have recorded so far in simulated time. Where the grid is
/// cut into slabs, each has the receivers on its planes, and the top one those outside the model.
class Gather {
 public:
  /// `scale` turns the engine's pressures into real ones.
  Gather(const Settings& settings, const TraceUnwarper& unwarper, NodeRange planes,
         std::int64_t shot, double scale);

  /// The most host memory that the gathers of a run hold at once.
  static double peak_bytes(const Settings& settings, const TraceUnwarper& unwarper);

  /// The receivers that record.
  const std::vector<GridPoint>& points() const { return points_; }
  /// A receiver's place among those, or less than 0.
  std::int64_t point_of(std::int64_t receiver) const { return point_of_[receiver]; }

  /// Room for the next samples, as [time, point].
  std::span<float> add_rows(std::int64_t count);

  /// As [receiver, time], and NaN for those that do not record.
  LargeVector<float> traces(ReceiverRange receivers) const;
  /// Leaves it to the writer to turn the recording into traces, while the next shot runs.
  void write(Sink& sink) &&;

  void state(Archive& archive) { archive(recording_); }

 private:
  static constexpr std::int64_t outside = -1;
  static constexpr std::int64_t in_another_slab = -2;

  void write_to(Part& part) const;
  void unwarp(std::int64_t begin, std::int64_t end, std::span<float> traces) const;

  const Settings* settings_;
  const TraceUnwarper* unwarper_;
  bool top_slab_;
  std::int64_t shot_;
  double scale_;
  std::vector<GridPoint> points_;
  std::vector<std::int64_t> point_of_;
  LargeVector<float> recording_;
};

}  // namespace kiln::wave
