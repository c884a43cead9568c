#pragma once

#include <cstddef>
#include <future>
#include <optional>

#include "host/core/large_vector.hpp"
#include "host/resample/levels.hpp"
#include "host/resample/signal.hpp"

namespace kiln::resample {

/// Whether samples of these levels are more than the format holds.
bool would_clip(Levels levels, AudioFormat format);
/// The largest change of gain, in decibels, after which they are not.
double headroom_db(Levels levels, AudioFormat format);

/// Writes one signal's audio file: interleaves its blocks, and dithers and rounds them for integer
/// formats. The dither depends on the seed, the signal and the sample's place alone.
class Encoder {
 public:
  /// `first` is the first frame that it will be given.
  Encoder(const Path& path, const AudioSettings& audio, std::uint64_t seed, const Signal& signal,
          std::int64_t first);

  /// With threads to spare, the file is written on another one, while the next block is computed.
  template <class Real>
  void write(Block<const Real> block);
  /// Returns once all blocks are in the file.
  void wait();
  void close();

 private:
  const AudioSettings& audio_;
  bool dither_;
  std::uint64_t seed_;
  std::int64_t item_;
  AudioWriter writer_;
  LargeVector<std::byte> filling_;
  LargeVector<std::byte> writing_;
  std::future<void> written_;
};

}  // namespace kiln::resample
