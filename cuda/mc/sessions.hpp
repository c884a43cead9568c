#pragma once

#include <cuda_runtime_api.h>

#include "cuda/maths/mc_session.hpp"

namespace kiln::mc {

/// Fills `count` rows of the table from `first_row` on. Row 0 is session `base`.
void launch_play(const SessionRules& rules, const SessionTable& table, DoubleWord base,
                 int first_row, int count, cudaStream_t stream);

void launch_tally(const SessionTable& table, int rows, int tiers, const SessionTally& tally,
                  cudaStream_t stream);

}  // namespace kiln::mc
