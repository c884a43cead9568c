#pragma once

#include "host/core/large_vector.hpp"
#include "host/mandelbrot/settings.hpp"

// The result that sampling.continue_from names.
namespace kiln::mandelbrot {

/// Refuses a result that is not of the same picture, and returns its number of samples.
int check_earlier(const Setting& file, const Settings& settings);

/// Its sums for one work item. Empty if it has only the centres, which are sampled again anyway.
LargeVector<std::uint32_t> read_earlier_light(const Settings& settings, std::int64_t item);

}  // namespace kiln::mandelbrot
