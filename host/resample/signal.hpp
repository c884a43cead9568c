#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/resample/source.hpp"

namespace kiln::resample {

/// One work item: an input, as its header describes it, and what is to be made of it.
struct Signal {
  std::int64_t index = 0;
  std::string name;
  SourceInfo input;
  double rate = 0;
  std::int64_t length = 0;
  Design design;
  std::string error;  ///< Why it cannot be converted, if it cannot.

  Signal() = default;
  /// Refuses what the settings cannot be applied to.
  Signal(const Settings& settings, std::int64_t item, SourceInfo info);

  AudioInfo audio_info() const;
  /// Whether it is a copy of integers that the format holds, so that nothing is rounded.
  bool fits_exactly(AudioFormat format) const;
  /// Input and output samples, of all channels.
  double values() const;
  /// Of the unwindowed sinc, for one output of all channels.
  double sinc_taps(const Settings& settings) const;
};

/// Reads every header. Refuses the job if no signal can be converted.
std::vector<Signal> describe_signals(const Settings& settings);

}  // namespace kiln::resample
