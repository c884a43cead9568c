#pragma once

#include <cstdint>
#include <vector>

#include "host/io/image.hpp"

namespace kiln::snake {

/// A hot or dead pixel, or a cosmic ray's. No noise law explains it, so a snake would gain more
/// from a few of them than from the object.
struct WildPixel {
  std::int64_t index;
  double value;
  double tame_value;  ///< The median of its neighbours.
};

/// Those that lie far beyond the range of the image's bulk, alone or in pairs. Values below
/// `lowest` and infinite ones are not among them, so that they are still refused.
std::vector<WildPixel> find_wild_pixels(const Image& image, double lowest);

}  // namespace kiln::snake
