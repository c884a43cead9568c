#pragma once

// The sums of resample_filters.hpp on one core, in vectors of a given size.

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>
#include <vector>

#include "cuda/maths/resample_filters.hpp"

namespace kiln::resample::cpu {

inline constexpr int tile_columns = 16;
/// Enough independent sums to keep the multipliers busy, and few enough for AVX2's registers.
inline constexpr int sums_in_flight = 12;

/// Copies `wanted` from samples that are zero outside `held`.
template <class Real>
void copy_padded(const Real* samples, Range held, Range wanted, Real* target) {
  std::fill_n(target, wanted.count, Real{0});
  if (const Range both = wanted.within(held); both.count > 0) {
    std::copy_n(samples + (both.first - held.first), both.count,
                target + (both.first - wanted.first));
  }
}

/// A stretch of one channel: in place, or in `padding` if it reaches outside the block.
template <class Real>
const Real* padded_samples(Block<const Real> block, int channel, Range wanted,
                           std::vector<Real>& padding) {
  if (block.range.contains(wanted)) {
    return block.channel(channel) + (wanted.first - block.range.first);
  }
  padding.resize(wanted.count);
  copy_padded(block.channel(channel), block.range, wanted, padding.data());
  return padding.data();
}

template <class Real, int Bytes>
class SpectralFilter;

template <class Real, int Bytes>
class Kernels {
 public:
  using Spectral = SpectralFilter<Real, Bytes>;

  /// Computes some rows of one channel. A tile's weights stay in L1 while the rows go by.
  static void filter(const Bank<Real>& bank, Block<const Real> input, Block<Real> output,
                     int channel, Range rows) {
    const Range read{rows.first * bank.inputs + bank.origin,
                     round_up<std::int64_t>(rows.count, tile_rows) * bank.inputs + bank.span};
    std::vector<Real> padding;
    const Real* samples = padded_samples(input, channel, read, padding);

    for (int tile = 0; tile < bank.tiles; ++tile) {
      const int left = tile * tile_columns;
      const int columns = std::min(tile_columns, bank.outputs - left);
      const Real* weights = bank.weights + std::int64_t{left} * bank.span;
      const Real* start = samples + (bank.first_input(left) - bank.origin);
      for (std::int64_t top = 0; top < rows.count; top += tile_rows) {
        Real results[tile_rows * tile_columns];
        multiply(bank, weights, start + top * bank.inputs, bank.inputs, results);
        for (int i = 0; i < tile_rows && top + i < rows.count; ++i) {
          store<tile_columns>(results + i * tile_columns,
                              {(rows.first + top + i) * bank.outputs + left, columns}, output,
                              channel);
        }
      }
    }
  }

  /// Computes some outputs, counted within the block, of all channels. `table` is
  /// [segment][power][tap].
  static void interpolate(const Real* table, const Positions& positions, Block<const Real> input,
                          Block<Real> output, Range outputs) {
    for (std::int64_t first = outputs.first; first < outputs.end(); first += batch) {
      const Range some = Range{first, batch}.within(outputs);
      const Batch located = locate(positions, some, input.range.first);
      Vector weights[batch][tap_vectors];
      const auto apply = [&](int channel, const auto& weights_of) {
        const Real* samples = input.channel(channel);
        Real results[batch];
        for (int group = 0; group < batch; group += lanes) {
          const Vector sums = sum_each<lanes>(group, [&](int i) {
            return multiply_lanes<tap_vectors>(weights_of(i), samples + located.starts[i]);
          });
          put(sums, results + group);
        }
        store<batch>(results, {output.range.first + first, some.count}, output, channel);
      };
      // The first channel uses the weights as they are made, while they are still in registers.
      apply(0, [&](int i) {
        return weigh(table + located.entries[i], located.offsets[i], weights[i]);
      });
      for (int channel = 1; channel < output.channels; ++channel) {
        apply(channel, [&](int i) { return weights[i]; });
      }
    }
  }

  /// Computes one output, counted within the block, of all channels.
  static void sum_sinc(const LongSinc<Real>& sinc, const Positions& positions,
                       Block<const Real> input, Block<Real> output, std::int64_t index) {
    constexpr int taps = LongSinc<Real>::run_taps;
    const auto window = sinc.at(positions[index], input.range);
    std::vector<double> totals(output.channels);
    for (std::int64_t run = window.runs.first; run < window.runs.end(); ++run) {
      const Turn<Real> turn = window.turn - sinc.of_run[run];
      const auto first_tap = static_cast<int>(run * taps);
      Real weights[taps];
      for (int i = 0; i < taps; ++i) {
        weights[i] = window.weight(turn, sinc.within_run[i], first_tap + i);
      }
      const Range read{window.nearest + first_tap, taps};
      for (int channel = 0; channel < output.channels; ++channel) {
        const Real* samples = input.channel(channel) + (window.inputs.first - input.range.first);
        Real padded[taps];
        const bool inside = window.inputs.contains(read);
        if (!inside) copy_padded(samples, window.inputs, read, padded);
        const Vector sums = multiply_lanes<taps / lanes>(
            weights, inside ? samples + (read.first - window.inputs.first) : padded);
        totals[channel] += sum_each<lanes>(0, [&](int) { return sums; })[0];
      }
    }
    for (int channel = 0; channel < output.channels; ++channel) {
      output.channel(channel)[index] = static_cast<Real>(totals[channel] * sinc.scale);
    }
  }

 private:
  friend Spectral;
  // NOLINTNEXTLINE(modernize-use-using): GCC ignores the attribute on an alias
  typedef Real Vector __attribute__((vector_size(Bytes)));
  using Filter = Interpolator<Real>;
  static constexpr int lanes = Bytes / sizeof(Real);
  static constexpr int row_vectors = tile_columns / lanes;
  static constexpr int tile_rows = sums_in_flight / row_vectors;
  static constexpr int tap_vectors = Filter::taps / lanes;
  /// Outputs whose weights are kept while the channels go by.
  static constexpr int batch = 32;

  static Vector load(const void* vectors, int index) {
    Vector vector;
    std::memcpy(&vector, static_cast<const std::byte*>(vectors) + index * Bytes, Bytes);
    return vector;
  }

  static void put(Vector vector, Real* target) { std::memcpy(target, &vector, Bytes); }

  /// Writes those of the values that are in the block. Mostly that is all `Usual` of them.
  template <int Usual>
  static void store(const Real* values, Range range, Block<Real> output, int channel) {
    const Range kept = range.within(output.range);
    if (kept.count == 0) return;
    Real* target = output.channel(channel) + (kept.first - output.range.first);
    if (kept.count == Usual) {
      std::memcpy(target, values, Usual * sizeof(Real));
    } else {
      std::copy_n(values + (kept.first - range.first), kept.count, target);
    }
  }

  /// Each sample is spread over a vector and meets a row of weights, so nothing is transposed.
  /// Rows of samples are `stride` apart, and the results are [row][column].
  static void multiply(const Bank<Real>& bank, const Real* weights, const Real* samples,
                       std::int64_t stride, Real* results) {
    Vector sums[tile_rows][row_vectors]{};
    for (const auto& [first, end] : {std::pair{bank.split, bank.span}, std::pair{0, bank.split}}) {
      for (std::int64_t tap = first; tap < end; ++tap) {
        KILN_UNROLL
        for (int j = 0; j < row_vectors; ++j) {
          const Vector weight = load(weights + tap * tile_columns, j);
          KILN_UNROLL
          for (int i = 0; i < tile_rows; ++i) sums[i][j] += weight * samples[i * stride + tap];
        }
      }
    }
    KILN_UNROLL
    for (int i = 0; i < tile_rows * row_vectors; ++i) {
      put(sums[i / row_vectors][i % row_vectors], results + i * lanes);
    }
  }

  /// For each output: its first input, its segment's place in the table, and its offset there.
  struct Batch {
    int starts[batch];
    int entries[batch];
    Real offsets[batch];
  };

  /// A batch that is not full repeats its last output. Inputs are counted from `origin`.
  static Batch locate(const Positions& positions, Range outputs, std::int64_t origin) {
    Batch located;
    const auto fill = [&](const auto& position_of) {
      const int last = static_cast<int>(outputs.count) - 1;
      for (int i = 0; i < batch; ++i) {
        const Filter filter = Filter::at(position_of(i < last ? i : last));
        located.starts[i] = static_cast<int>(filter.first_input - origin);
        located.entries[i] = filter.segment * Filter::terms * Filter::taps;
        located.offsets[i] = filter.offset;
      }
    };
    // Apart, so that the clock's loop is vectorised.
    if (positions.listed != nullptr) {
      fill([&](int i) { return positions.listed[outputs.first + i]; });
    } else {
      const auto tick = static_cast<double>(positions.first_tick + outputs.first);
      fill([&](int i) { return positions.clock.at(tick + i); });
    }
    return located;
  }

  static Vector* weigh(const Real* coefficients, Real offset, Vector* weights) {
    KILN_UNROLL
    for (int j = 0; j < tap_vectors; ++j) {
      Filter{.offset = offset}.evaluate(
          weights[j], [&](int power) { return load(coefficients + power * Filter::taps, j); });
    }
    return weights;
  }

  /// A dot product of that many vectors, whose lanes are yet to be added.
  template <int Count>
  static Vector multiply_lanes(const void* weights, const Real* samples) {
    Vector sum = load(weights, 0) * load(samples, 0);
    KILN_UNROLL
    for (int j = 1; j < Count; ++j) sum += load(weights, j) * load(samples, j);
    return sum;
  }

  /// With `Count` equal to `lanes`, lane i is the sum of the lanes of `vector(first + i)`.
  template <int Count, class Make>
  static Vector sum_each(int first, const Make& vector) {
    if constexpr (Count == 1) {
      return vector(first);
    } else {
      return add_neighbours(sum_each<Count / 2>(first, vector),
                            sum_each<Count / 2>(first + Count / 2, vector),
                            std::make_integer_sequence<int, lanes>());
    }
  }

  template <int... Lane>
  static Vector add_neighbours(Vector a, Vector b, std::integer_sequence<int, Lane...> /*lanes*/) {
    return __builtin_shufflevector(a, b, (2 * Lane)...) +
           __builtin_shufflevector(a, b, (2 * Lane + 1)...);
  }
};

}  // namespace kiln::resample::cpu
