#pragma once

#include <span>

#include "cuda/maths/mandelbrot_perturbed.hpp"

namespace kiln::mandelbrot {

/// Follows each point's orbit to its end, many at once in a CPU's vector lanes.
void follow_all(const Direct& method, unsigned limit, std::span<const Complex> points,
                std::span<Escape> escapes);
void follow_all(const Perturbed& method, unsigned limit, std::span<const Complex> points,
                std::span<Escape> escapes);

}  // namespace kiln::mandelbrot
