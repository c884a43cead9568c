#pragma once

// The three sums that the resampler's engines compute. In each, the order of the terms depends on
// the output's number alone, so that no result depends on how a signal is cut into blocks.

#include <algorithm>
#include <cstdint>

#include "cuda/maths/resample_clock.hpp"

namespace kiln::resample {

KILN_FORMULA constexpr std::int64_t divide_down(std::int64_t value, std::int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

/// Blocks that start and end on multiples of this many samples can be moved 16 bytes at a time.
inline constexpr int pack_samples = 4;

/// Consecutive sample numbers.
struct Range {
  std::int64_t first = 0;
  std::int64_t count = 0;

  KILN_FORMULA static Range between(std::int64_t first, std::int64_t end) {
    return {first, std::max<std::int64_t>(end - first, 0)};
  }
  KILN_FORMULA std::int64_t end() const { return first + count; }
  KILN_FORMULA Range within(Range other) const {
    return between(std::max(first, other.first), std::min(end(), other.end()));
  }
  KILN_FORMULA Range in_whole_packs() const {
    return count > 0 ? between(first & -pack_samples, (end() + pack_samples - 1) & -pack_samples)
                     : Range{};
  }
  /// The numbers of the runs of `unit` samples that it touches.
  KILN_FORMULA Range in_units(std::int64_t unit) const {
    return between(divide_down(first, unit), divide_down(end() - 1, unit) + 1);
  }
  KILN_FORMULA bool contains(Range other) const {
    return first <= other.first && other.end() <= end();
  }
};

/// Samples as [channel][sample]. Those outside the range count as zero.
template <class Real>
struct Block {
  Real* data = nullptr;
  int channels = 0;
  Range range;

  KILN_FORMULA Real* channel(std::int64_t index) const { return data + index * range.count; }
  KILN_FORMULA std::int64_t size() const { return channels * range.count; }
};

/// A polyphase filter, as a matrix product. The output is cut into rows of one period, each of
/// which starts `inputs` samples after the last. A tile is a few neighbouring columns, which draw
/// on nearly the same samples and so share one window of `span` of them:
///
///     y[row][column] = sum over i of weights[tile][i][column] * x[row * inputs + start + i]
///
/// The sum starts at `split` and wraps round. The large weights then come last, and most roundings
/// happen while the sum is small.
template <class Real>
struct Bank {
  const Real* weights = nullptr;
  int outputs = 0;  ///< In a period.
  int inputs = 0;
  std::int64_t origin = 0;  ///< The first input of output 0.
  int taps = 0;             ///< Of one column.
  int tiles = 0;
  int span = 0;
  int split = 0;
  int alignment = 1;  ///< A power of 2 that divides `outputs`, `inputs` and each tile's start.
  int hop = 0;        ///< Not 0 if the weights are spectra: half the rows of a frame.

  /// In row 0.
  KILN_FORMULA std::int64_t first_input(int column) const {
    return origin + column * inputs / outputs;
  }
  KILN_FORMULA std::int64_t tile_start(int left) const { return first_input(left) & -alignment; }
  KILN_FORMULA Range rows(Range samples) const { return samples.in_units(outputs); }
  KILN_FORMULA int frame_outputs() const { return 2 * hop * outputs; }
};

/// A short windowed sinc that reads an oversampled signal at any position. Between two samples,
/// each tap's weight is a polynomial on each of a few segments.
template <class Real>
struct Interpolator {
  static constexpr bool single = sizeof(Real) == sizeof(float);
  static constexpr int taps = single ? 32 : 48;
  static constexpr int segments = single ? 32 : 16;
  static constexpr int terms = single ? 4 : 6;

  std::int64_t first_input;
  int segment;
  Real offset;  ///< From the middle of the segment: -1/2 to 1/2.

  KILN_FORMULA static Interpolator at(Position position) {
    const double place = position.fraction * segments;
    const int segment = std::min(static_cast<int>(place), segments - 1);
    return {position.whole - taps / 2 + 1, segment, static_cast<Real>(place - segment - 0.5)};
  }

  /// `coefficient(power)` gives that of one tap, or a vector of several taps'.
  template <class Weight, class Coefficient>
  KILN_FORMULA void evaluate(Weight& weight, const Coefficient& coefficient) const {
    weight = coefficient(terms - 1);
    KILN_UNROLL
    for (int power = terms - 2; power >= 0; --power) weight = weight * offset + coefficient(power);
  }
};

/// The unwindowed sinc. Tap j, counted from the nearest sample, weighs
///
///     sin(pi cutoff (offset - j)) / (pi (offset - j)).
///
/// With j = run * run_taps + i, the sine comes from the angles of the offset, the run and i, so a
/// tap costs one division and no call.
template <class Real>
struct LongSinc {
  static constexpr int run_taps = 256;

  const Turn<Real>* within_run = nullptr;  ///< Of pi * cutoff * i.
  const Turn<Real>* of_run = nullptr;      ///< Of pi * cutoff * run * run_taps, for either sign.
  std::int64_t half_width = 0;
  double cutoff = 1;  ///< As a share of the input's Nyquist frequency.
  double scale = 1;   ///< The gain, over pi.

  /// The taps of one output.
  struct Window {
    std::int64_t nearest;
    Range inputs;
    Range runs;
    Real offset;
    Turn<Real> turn;

    /// `a - b` is the tap's angle.
    KILN_FORMULA Real weight(Turn<Real> a, Turn<Real> b, int j) const {
      return (a - b).sine / (offset - static_cast<Real>(j));
    }
  };

  KILN_FORMULA Window at(Position position, Range held) const {
    const int rounded = position.fraction > 0.5 ? 1 : 0;
    const std::int64_t nearest = position.whole + rounded;
    // On a sample, this is too small a shift to matter, and spares a case for 0 / 0.
    constexpr double least = 0x1p-70;
    const double exact = position.fraction - rounded;
    const double offset = std::abs(exact) < least ? least : exact;
    const Range inputs = Range{position.whole - half_width + 1, 2 * half_width}.within(held);
    const Range runs = Range{inputs.first - nearest, inputs.count}.in_units(run_taps);
    return {nearest, inputs, inputs.count > 0 ? runs : Range{}, static_cast<Real>(offset),
            Turn<Real>::of_half_turns(cutoff * offset)};
  }
};

}  // namespace kiln::resample
