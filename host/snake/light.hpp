#pragma once

#include "cuda/maths/snake_criterion.hpp"
#include "host/snake/canvas.hpp"

namespace kiln::snake {

/// Subtracts a ramp or a vignette from a whole image, if it plainly has one: the quadratic surface
/// whose slopes best match the steps between neighbouring blocks, edges aside. Under the laws that
/// tie the noise to the brightness, nothing can be subtracted.
void level_light(Canvas& canvas, const Law& law);

}  // namespace kiln::snake
