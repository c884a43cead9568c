#pragma once

#include "host/snake/canvas.hpp"
#include "host/snake/objects.hpp"

namespace kiln::snake {

/// The share of a fitted object's contrast that lies between thin rims on the two sides of its
/// contour: about 1 at a step, and near 0 where a snake has only cut a gradient in two.
double edge_sharpness(const Canvas& canvas, const Object& object, const Sums& band, const Law& law);

}  // namespace kiln::snake
