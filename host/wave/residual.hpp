#pragma once

#include <cstdint>
#include <span>

#include "host/wave/gather.hpp"
#include "host/wave/sources.hpp"

namespace kiln::wave {

struct Fit {
  double misfit = 0;
  std::uint64_t samples = 0;  ///< That were observed, and have a weight.
};

/// One shot's observed traces, and what the adjoint run must inject because of them.
class Residual {
 public:
  /// Reads the traces, and refuses an infinite sample.
  Residual(const Settings& settings, std::int64_t shot);

  /// Gives each of the gather's points its pulse, with steps counted backwards, and sets the scale.
  /// `unwarper` must be for a stride of 1.
  Fit make_adjoint_sources(const Gather& gather, std::span<const float> modelled,
                           const TraceUnwarper& unwarper, const StepRange& steps,
                           Sources& sources) &&;

 private:
  const Settings& settings_;
  std::int64_t shot_;
  LargeVector<float> traces_;  ///< [receiver, time]
};

}  // namespace kiln::wave
