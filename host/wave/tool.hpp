#pragma once

#include "host/run/job.hpp"

namespace kiln::wave {

/// kiln-wave: acoustic waves in 3D, by finite differences.
Tool tool();

}  // namespace kiln::wave
