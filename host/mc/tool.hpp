#pragma once

#include "host/run/job.hpp"

namespace kiln::mc {

/// kiln-mc: reward sessions, and many-chain MCMC on the user's density.
Tool tool();

}  // namespace kiln::mc
