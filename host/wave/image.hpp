#pragma once

#include "host/core/setting.hpp"
#include "host/io/hdf5.hpp"

namespace kiln::wave {

/// How a migration's sums over all shots become its image.
struct ImageRecipe {
  explicit ImageRecipe(const Setting& config);

  /// Adds /image, from /correlation and /illumination, a plane at a time.
  void develop(const hdf5::File& result) const;

  bool filter;      ///< Take −∇², which removes the smooth noise along the waves' paths.
  bool compensate;  ///< Divide by the illumination.
};

}  // namespace kiln::wave
