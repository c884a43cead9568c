#pragma once

#include "host/run/job.hpp"

namespace kiln::resample {

/// kiln-resample: band-limited interpolation of sampled signals.
Tool tool();

}  // namespace kiln::resample
