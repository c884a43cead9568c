#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "cuda/maths/resample_filters.hpp"
#include "host/resample/ratio.hpp"

namespace kiln::resample {

/// What the user asks of the conversion, whatever the signal.
struct Method {
  bool very_high = false;
  std::int64_t sinc_half_width = 0;  ///< Not zero for the unwindowed sinc.
  bool regular = true;               ///< False with jitter or a list of times.
  double delay = 0;                  ///< Seconds.
  double gain = 1;
};

/// A Kaiser-windowed sinc, over a distance in input samples.
struct Lowpass {
  double cutoff = 0.5;  ///< Cycles per sample.
  double half_width = 1;
  double beta = 0;

  double operator()(double distance) const;
};

/// How the CPU cuts a stage into frames, if Fourier transforms save it work: see cpu_spectral.hpp.
/// Frames lie at fixed places, and all of a frame's input has a part in the rounding of each
/// output.
struct Framing {
  static constexpr int rows = 64;  ///< Of a transform.
  static constexpr int frequencies = rows / 2 + 1;

  int outputs = 0;  ///< In a row.
  int inputs = 0;
  int hop =
      0;  ///< The rows of outputs that one part of a transform gives. 0 if there are no frames.

  int frame_outputs() const { return 2 * hop * outputs; }

  /// Number i is of -2 pi i / rows.
  template <class Real>
  static const std::array<Turn<Real>, rows>& turns() {
    static const auto table = [] {
      std::array<Turn<Real>, rows> all{};
      for (int i = 0; i < rows; ++i) all[i] = Turn<Real>::of_half_turns(-2.0 * i / rows);
      return all;
    }();
    return table;
  }
};

/// A change of rate by a small ratio: y[k] = gain * sum of x[n] lowpass(k down / up + shift - n).
struct Stage {
  int up = 1;
  int down = 1;
  Lowpass lowpass;
  Position shift;
  double gain = 1;
  bool may_transform = false;

  int reach() const { return static_cast<int>(std::ceil(lowpass.half_width)); }
  std::int64_t origin() const { return shift.whole - reach() + 1; }
  int taps() const { return 2 * reach() + 1; }

  Framing framing() const;
  /// With frames, all that those of the outputs read.
  Range inputs_for(Range outputs) const;
  /// The outputs that may not be zero, if the input is zero outside a range.
  Range outputs_from(Range inputs) const;
};

/// The way from one rate to another.
///
/// One sharp filter sets the response. It is long, so it runs near the lower of the two rates, and
/// short filters with room to spare cover the rest of a large ratio. If the outputs repeat with a
/// short period, these stages are all. If not, the sharp filter oversamples by about 3/2, and the
/// outputs are interpolated from that.
struct Design {
  enum class Ending : std::uint8_t { none, interpolator, long_sinc };

  Ratio ratio;
  std::vector<Stage> stages;
  Ending ending = Ending::none;
  /// Positions in the signal that the ending reads, delay included: of output k, and of time t.
  Clock by_output;
  Clock by_time;

  Design() = default;
  Design(const Method& method, double input_rate, double output_rate, int channels);

  /// The samples that each stage reads, and then `last`: those wanted of the last stage.
  std::vector<Range> ranges(Range last, std::int64_t input_length) const;
  /// The outputs that one frame comes to, or 0 if no stage has frames.
  double frame_outputs() const;
  /// Whether each output is an input sample as it is, or zero.
  bool copies() const {
    return stages.size() == 1 && stages[0].reach() == 1 && stages[0].gain == 1;
  }
  std::string description() const;

 private:
  void add_stages(const Method& method, int channels);
};

}  // namespace kiln::resample
