#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "host/wave/grid.hpp"

namespace kiln::wave {

struct ReceiverRange {
  std::int64_t first = 0;
  std::int64_t count = 0;
};

/// Recorded shot gathers, whose samples stay in their file until they are asked for.
class Observed {
 public:
  virtual ~Observed() = default;

  /// The first `count` samples of some traces, which are NaN where nothing was recorded. Any thread
  /// may ask.
  virtual void read(std::int64_t shot, ReceiverRange range, std::int64_t count,
                    float* values) const = 0;
  /// Whether all of a trace is NaN. Its position then does not matter.
  bool is_dead(std::int64_t shot, std::int64_t receiver) const;

  Path path;
  std::int64_t shots = 0;
  std::int64_t sources = 1;    ///< In each shot.
  std::int64_t receivers = 0;  ///< In the largest shot. Smaller ones are filled up with NaN traces.
  std::int64_t samples = 0;    ///< From time 0.
  double sample_interval = 0;
  std::vector<Position> source_positions;    ///< [shot, source]
  std::vector<Position> receiver_positions;  ///< [shot, receiver]
  Position rounding{};                       ///< How far the file may have moved a position.
};

/// A result of kiln-wave, or SEG-Y.
std::unique_ptr<Observed> open_observed(const Setting& file);
std::unique_ptr<Observed> open_observed_segy(const Path& path);

}  // namespace kiln::wave
