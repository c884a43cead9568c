#pragma once

#include "host/mandelbrot/view.hpp"

namespace kiln::mandelbrot {

/// Reads a Kalles Fraktaler (.kfr) or Fraktaler 3 (.f3.toml) file. A picture whose imaginary axis
/// points down becomes the same picture about the conjugate centre.
View read_location(const Setting& file);

}  // namespace kiln::mandelbrot
