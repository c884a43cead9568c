#pragma once

#include "host/mandelbrot/view.hpp"

namespace kiln::mandelbrot {

/// Reads a Kalles Fraktaler (.kfr) or Fraktaler 3 (.f3.toml) file. A picture whose imaginary axis
/// points down becomes the same picture about the conjugate centre. A limit that is not wanted is
/// not read, as a file's may be higher than Kiln's highest.
View read_location(const Setting& file, bool with_limit);

}  // namespace kiln::mandelbrot
