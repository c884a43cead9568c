#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "host/resample/engine.hpp"
#include "host/resample/signal.hpp"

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

/// The tables of a job's input rates, which all of its converters share.
template <class Real>
class TableShelf {
 public:
  /// Makes them with `engine` if they are not there. Several threads may call at once.
  std::shared_ptr<const Tables<Real>> get(const Method& method, const Signal& signal,
                                          Engine<Real>& engine);

 private:
  struct Entry {
    std::mutex making;
    std::optional<Tables<Real>> tables;
  };

  std::mutex mutex_;
  /// By the input rate, and whether the design has frames.
  std::map<std::pair<double, bool>, std::shared_ptr<Entry>> entries_;
};

}  // namespace kiln::resample
