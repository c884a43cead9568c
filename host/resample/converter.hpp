#pragma once

#include <memory>
#include <utility>

#include "host/core/large_vector.hpp"
#include "host/resample/signal.hpp"
#include "host/resample/tables.hpp"

namespace kiln::resample {

/// How much of a signal is converted at once.
struct Blocking {
  std::int64_t outputs;  ///< Of each channel.
  double values;         ///< At most, in all of a converter's buffers.

  Blocking(const Settings& settings, const Signal& signal, int threads, bool gpu);
};

/// Computes any stretch of a signal's output, from just the input that it needs. Nothing carries
/// over from one stretch to the next, so they may come in any size and order.
template <class Real>
class Converter {
 public:
  Converter(const Settings& settings, TableShelf<Real>& shelf, std::unique_ptr<Engine<Real>> engine,
            bool gpu);

  /// The best number of outputs to ask for.
  std::int64_t block_length(const Signal& signal);
  /// The block is in host memory, until the next call.
  Block<const Real> convert(const Signal& signal, Source<Real>& source, Range outputs);
  /// The engine's time since the last call.
  double take_seconds() { return std::exchange(seconds_, 0); }

 private:
  Block<const Real> convert_listed(const Signal& signal, Source<Real>& source, Range outputs);
  Block<const Real> convert_positions(const Signal& signal, Source<Real>& source,
                                      std::span<const Position> positions, Range wholes);
  /// `wholes` covers the whole parts of the positions, if the design ends in reading any.
  Block<const Real> run(const Signal& signal, Source<Real>& source, const Positions& positions,
                        Range wholes, Range outputs);
  Block<const Real> load(const Signal& signal, Source<Real>& source, Range needed);

  const Settings& settings_;
  TableShelf<Real>& shelf_;
  std::unique_ptr<Engine<Real>> engine_;
  bool gpu_;

  LargeVector<Real> samples_;
  Block<const Real> loaded_;  ///< The same, as the engine sees them.
  std::int64_t loaded_item_ = -1;
  std::vector<Buffer<Real>> results_;  ///< Of each stage, and of the ending.
  LargeVector<Position> positions_;
  Buffer<Position> engine_positions_;
  LargeVector<Real> gathered_;
  double seconds_ = 0;
};

}  // namespace kiln::resample
