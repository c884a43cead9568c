#pragma once

// A bank's sums through Fourier transforms, for long filters of a short period.
//
// With input and output cut into rows of one period, the filter is a short convolution down the
// columns, whose weights are matrices. A transform down the columns turns that into one matrix
// product for each frequency (overlap-save). Columns are the lanes of a vector, so nothing is
// transposed. A frame is two runs of rows, which are the real and imaginary parts of one transform.

#include "host/core/large_vector.hpp"
#include "host/resample/cpu_kernels.hpp"
#include "host/resample/design.hpp"

namespace kiln::resample::cpu {

/// Each has two parts at two opposite frequencies, and these rows meet the same weights.
inline constexpr int frames_together = sums_in_flight / 4;

template <class Real, int Bytes>
class SpectralFilter {
 public:
  SpectralFilter(const Bank<Real>& bank, Block<const Real> input, Block<Real> output)
      : bank_(bank),
        input_(input),
        output_(output),
        width_(round_up(bank.inputs, lanes)),
        spectra_(Framing::frequencies * sums_in_flight * width_, 0),
        products_(Framing::frequencies * 2 * sums_in_flight * tile_columns) {}

  /// Computes some of the block's frames, which are counted through one channel after another.
  void compute(Range wanted) {
    const Range frames = output_.range.in_units(bank_.frame_outputs());
    for (std::int64_t first = wanted.first; first < wanted.end(); first += frames_together) {
      const auto each_frame = [&](const auto& action) {
        for (int place = 0; place < frames_together && first + place < wanted.end(); ++place) {
          action(place, static_cast<int>((first + place) / frames.count),
                 (frames.first + (first + place) % frames.count) * 2 * bank_.hop);
        }
      };
      each_frame([&](int place, int channel, std::int64_t top) { analyse(place, channel, top); });
      for (int tile = 0; tile < bank_.tiles; ++tile) {
        weigh(tile);
        each_frame([&](int place, int channel, std::int64_t top) {
          synthesise(place, channel, top * bank_.outputs + tile * tile_columns);
        });
      }
    }
  }

 private:
  using Direct = Kernels<Real, Bytes>;
  using Vector = typename Direct::Vector;
  static constexpr int lanes = Direct::lanes;
  static constexpr int rows = Framing::rows;

  struct Complex {
    Vector real;
    Vector imaginary;

    Complex operator+(const Complex& b) const { return {real + b.real, imaginary + b.imaginary}; }
    Complex operator-(const Complex& b) const { return {real - b.real, imaginary - b.imaginary}; }
    Complex operator*(Turn<Real> turn) const {
      return {real * turn.cosine - imaginary * turn.sine,
              real * turn.sine + imaginary * turn.cosine};
    }
  };

  /// Frequency k shares its weights with rows - k, but for the sign of their imaginary parts.
  static int frequency_of(int k) { return std::min(k, rows - k); }
  static int row_of(int k, int place) { return 4 * place + (k > rows / 2 ? 2 : 0); }

  /// Transforms the frame whose first row is `top`.
  void analyse(int place, int channel, std::int64_t top) {
    const Range read{top * bank_.inputs + bank_.origin, (bank_.hop + rows) * bank_.inputs + lanes};
    const Real* samples = padded_samples(input_, channel, read, padding_);
    // Scaling first keeps the sums from overflowing.
    constexpr Real scale = Real{1} / rows;
    for (int left = 0; left < width_; left += lanes) {
      transform(
          [&](int row) {
            const Real* first = samples + row * bank_.inputs + left;
            return Complex{scale * Direct::load(first, 0),
                           scale * Direct::load(first + bank_.hop * bank_.inputs, 0)};
          },
          [&](int k, const Complex& value) {
            Real* target =
                &spectra_[(frequency_of(k) * sums_in_flight + row_of(k, place)) * width_ + left];
            Direct::put(value.real, target);
            Direct::put(value.imaginary, target + width_);
          });
    }
  }

  /// Multiplies the spectra by the real parts of a tile's weights, and by the imaginary parts.
  void weigh(int tile) {
    constexpr int parts = 2 * Framing::frequencies;
    for (int part = 0; part < parts; ++part) {
      const Real* weights = bank_.weights + (tile * parts + part) * bank_.span * tile_columns;
      for (int row = 0; row < sums_in_flight; row += Direct::tile_rows) {
        Direct::multiply(bank_, weights, &spectra_[(part / 2 * sums_in_flight + row) * width_],
                         width_, &products_[(part * sums_in_flight + row) * tile_columns]);
      }
    }
  }

  /// Writes a frame's share of the tile, from output `first` on. Exchanging the parts before and
  /// after a transform inverts it.
  void synthesise(int place, int channel, std::int64_t first) {
    alignas(Bytes) Real results[2][rows][tile_columns];
    for (int left = 0; left < tile_columns; left += lanes) {
      transform(
          [&](int k) {
            const auto product = [&](int weight_part, int part) {
              const int row =
                  (2 * frequency_of(k) + weight_part) * sums_in_flight + row_of(k, place) + part;
              return Direct::load(&products_[row * tile_columns + left], 0);
            };
            const Real sign = k > rows / 2 ? -1 : 1;
            return Complex{product(0, 1) + sign * product(1, 0),
                           product(0, 0) - sign * product(1, 1)};
          },
          [&](int row, const Complex& value) {
            Direct::put(value.imaginary, results[0][row] + left);
            Direct::put(value.real, results[1][row] + left);
          });
    }
    for (const auto& run : results) {
      for (int row = 0; row < bank_.hop; ++row, first += bank_.outputs) {
        Direct::template store<tile_columns>(run[row], {first, tile_columns}, output_, channel);
      }
    }
  }

  /// The Fourier transform of `get(0)`, `get(1)` and so on, in three passes of radix 4.
  template <class Get, class Put>
  void transform(const Get& get, const Put& put) const {
    static_assert(rows == 4 * 4 * 4);
    Complex values[rows];
    const auto held = [&](int i) { return values[i]; };
    const auto split = [&](const auto& source, int first, int stride) {
      butterfly(source, first, stride, [&](int j, const Complex& value) {
        const int angle = j * (first % stride) * (rows / 4 / stride);
        values[first + j * stride] = j == 0 ? value : value * turns_[angle];
      });
    };
    KILN_UNROLL
    for (int i = 0; i < 16; ++i) split(get, i, 16);
    KILN_UNROLL
    for (int i = 0; i < 16; ++i) split(held, i / 4 * 16 + i % 4, 4);
    KILN_UNROLL
    for (int i = 0; i < 16; ++i) {
      butterfly(held, 4 * i, 1,
                [&](int j, const Complex& value) { put(16 * j + i % 4 * 4 + i / 4, value); });
    }
  }

  template <class Get, class Put>
  static void butterfly(const Get& get, int first, int stride, const Put& put) {
    const Complex a = get(first);
    const Complex b = get(first + stride);
    const Complex c = get(first + 2 * stride);
    const Complex d = get(first + 3 * stride);
    const Complex turned{b.imaginary - d.imaginary, d.real - b.real};
    put(0, (a + c) + (b + d));
    put(1, (a - c) + turned);
    put(2, (a + c) - (b + d));
    put(3, (a - c) - turned);
  }

  const Turn<Real>* turns_ = Framing::turns<Real>().data();
  Bank<Real> bank_;
  Block<const Real> input_;
  Block<Real> output_;
  int width_;                   ///< Of a row of inputs, in whole vectors.
  LargeVector<Real> spectra_;   ///< [frequency][row][input]
  LargeVector<Real> products_;  ///< [frequency][the weights' part][row][column]
  std::vector<Real> padding_;
};

}  // namespace kiln::resample::cpu
