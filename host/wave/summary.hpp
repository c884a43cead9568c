#pragma once

#include "host/run/job.hpp"
#include "host/wave/strategy.hpp"

namespace kiln::wave {

/// What --check and the summary say of a job.
Facts describe(const Settings& settings, const Schedule& schedule, const Strategy& strategy);

/// What the summary says of a finished gradient or migration.
Outcome describe_fit(const hdf5::File& result);

}  // namespace kiln::wave
