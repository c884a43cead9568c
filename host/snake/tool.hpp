#pragma once

#include "host/run/job.hpp"

namespace kiln::snake {

/// kiln-snake: outlines objects in noisy images with a statistical region snake.
Tool tool();

}  // namespace kiln::snake
