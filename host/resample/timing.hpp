#pragma once

#include <span>

#include "host/resample/signal.hpp"

namespace kiln::resample {

/// Where the outputs from `first` on fall, with listed times and jitter, in the signal that the
/// design's ending reads.
void find_positions(const Settings& settings, const Signal& signal, std::int64_t first,
                    std::span<Position> positions);

}  // namespace kiln::resample
