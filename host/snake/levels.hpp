#pragma once

#include "cuda/maths/snake_criterion.hpp"
#include "host/io/image.hpp"
#include "host/snake/settings.hpp"
#include "host/snake/wild_pixels.hpp"

namespace kiln::snake {

/// An image's intensities, and the same as the whole numbers that snakes work on.
///
/// Whole values that fit are their own levels, whatever type they are stored in. Other values are
/// scaled by a power of two to fill the bits that the sums have room for. Wild pixels start
/// with the values of their neighbours.
class Picture {
 public:
  /// Refuses values that the noise law cannot produce.
  Picture(const Source& source, const Settings& settings);
  Picture(const Picture&) = delete;
  Picture& operator=(const Picture&) = delete;

  const Samples& intensities() const { return image_.samples; }
  const LevelView& levels() const { return levels_; }
  const Law& law() const { return law_; }

  /// In photon counts, the value of one photon, by how much neighbouring pixels differ.
  double photon_size() const;

  /// Gives wild pixels their own values, once no more snakes are to run.
  void restore_wild_pixels() { set_wild_pixels(&WildPixel::value); }

 private:
  void set_wild_pixels(double WildPixel::* value);
  template <class Real>
  void quantise(const LargeVector<Real>& values, const Source& source);

  Image image_;
  std::vector<WildPixel> wild_pixels_;
  LargeVector<std::uint32_t> own_levels_;
  LevelView levels_;
  Law law_;
};

}  // namespace kiln::snake
