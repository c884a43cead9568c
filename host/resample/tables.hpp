#pragma once

#include <vector>

#include "host/resample/design.hpp"
#include "host/resample/engine.hpp"

namespace kiln::resample {

/// A design's weights, in an engine's memory and layout.
template <class Real>
class Tables {
 public:
  Tables(const Method& method, const Design& design, Engine<Real>& engine);

  const std::vector<Bank<Real>>& banks() const { return banks_; }
  const Real* interpolator() const { return weights_.back().data(); }
  const LongSinc<Real>& sinc() const { return sinc_; }

 private:
  std::vector<Buffer<Real>> weights_;  ///< Of each bank, and then of the interpolator.
  Buffer<Turn<Real>> turns_;
  std::vector<Bank<Real>> banks_;
  LongSinc<Real> sinc_;
};

}  // namespace kiln::resample
