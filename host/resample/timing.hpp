#pragma once

#include <span>

#include "host/core/large_vector.hpp"
#include "host/resample/signal.hpp"

namespace kiln::resample {

/// Where the outputs from `first` on fall, with listed times and jitter, in the signal that the
/// design's ending reads.
void find_positions(const Settings& settings, const Signal& signal, std::int64_t first,
                    std::span<Position> positions);

struct Listed {
  std::int64_t whole;   ///< Of its position.
  std::int64_t output;  ///< Its place in the list.
};

/// Sorted by whole sample. `wholes` covers them all.
LargeVector<Listed> in_order_of_time(std::span<const Position> positions, Range wholes);

}  // namespace kiln::resample
