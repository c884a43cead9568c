#pragma once

#include <memory>
#include <vector>

#include "host/resample/settings.hpp"

namespace kiln::resample {

struct SourceInfo {
  int channels = 0;
  std::int64_t length = 0;
  double rate = 0;
  std::vector<int> speakers;
  int integer_bits = 0;  ///< Of audio that is stored as integers.
};

/// An audio file, an array or a set of tones, read a block at a time. Anything wrong with it is an
/// InputError.
template <class Real>
class Source {
 public:
  virtual ~Source() = default;
  virtual SourceInfo describe() = 0;
  /// Fills a block that lies within the signal.
  virtual void read(Block<Real> block) = 0;
  /// True if its samples cannot be NaN or infinite.
  virtual bool always_finite() const { return false; }
};

template <class Real>
std::unique_ptr<Source<Real>> open_source(const InputSettings& input, std::int64_t item);

}  // namespace kiln::resample
