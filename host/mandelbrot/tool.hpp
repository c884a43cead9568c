#pragma once

#include "host/run/job.hpp"

namespace kiln::mandelbrot {

/// kiln-mandelbrot: the Mandelbrot set, by progressive sampling, exact at any depth.
Tool tool();

}  // namespace kiln::mandelbrot
