#pragma once

#include "cuda/maths/snake_criterion.hpp"
#include "host/io/image.hpp"
#include "host/snake/settings.hpp"

namespace kiln::snake {

/// An image's intensities, and the same as the whole numbers that snakes work on.
///
/// Whole values that fit are their own levels, whatever type they are stored in. Other values are
/// scaled by a power of two to fill the bits that the sums have room for.
class Picture {
 public:
  /// Refuses values that the noise law cannot produce.
  Picture(const Source& source, const Settings& settings);
  Picture(const Picture&) = delete;
  Picture& operator=(const Picture&) = delete;

  const Samples& intensities() const { return image_.samples; }
  const LevelView& levels() const { return levels_; }
  const Law& law() const { return law_; }

 private:
  template <class Real>
  void quantise(const LargeVector<Real>& values, const Source& source);

  Image image_;
  LargeVector<std::uint32_t> own_levels_;
  LevelView levels_;
  Law law_;
};

}  // namespace kiln::snake
