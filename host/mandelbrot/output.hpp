#pragma once

#include "host/mandelbrot/settings.hpp"
#include "host/run/job.hpp"

namespace kiln::mandelbrot {

/// Arrays pass through the host in pieces of this size, which holds the longest row of a picture.
inline constexpr std::int64_t slab_bytes = 8 << 20;

/// Adds the result's axes, arrays, attributes and frame files to the plan.
void lay_out(const Settings& settings, Plan& plan);

/// A work item's part of an array with one value a pixel, or with three.
Box box_of(const Settings& settings, std::int64_t item, int channels);

Finish read_finish(const Setting& config);

}  // namespace kiln::mandelbrot
