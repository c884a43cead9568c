#pragma once

#include <cstdint>
#include <vector>

#include "host/wave/grid.hpp"
#include "host/wave/observed.hpp"
#include "host/wave/wavelet.hpp"

namespace kiln::wave {

struct Source {
  Position position;
  double delay;
  double amplitude;
};

/// Numbers for each shot and source, which may be the same for all shots, or for all sources too.
struct PerSource {
  std::vector<double> values;
  std::int64_t shots = 1;

  double at(std::int64_t shot, std::int64_t source) const;
};

/// Who fires and who listens, shot by shot.
struct Survey {
  std::int64_t shots = 0;
  std::vector<Position> source_positions;
  bool simultaneous = false;
  PerSource delays;
  PerSource amplitudes;
  std::vector<Position> receiver_positions;
  std::int64_t spreads = 1;  ///< That those positions make up: one for all shots, or one for each.
  bool relative = false;     ///< To the mean position of the shot's sources.

  std::int64_t sources_per_shot() const { return simultaneous ? std::ssize(source_positions) : 1; }
  std::int64_t receivers_per_shot() const { return std::ssize(receiver_positions) / spreads; }
  std::vector<Source> sources(std::int64_t shot) const;
  /// The mean position of a shot's sources.
  Position centre(std::int64_t shot) const;
  std::vector<Position> receivers(std::int64_t shot) const;
};

/// The [source] and [receivers] tables, but for the wavelet. `observed` may be null.
Survey read_survey(const Setting& config, const Grid& grid, const Wavelet& wavelet,
                   const Observed* observed);

}  // namespace kiln::wave
