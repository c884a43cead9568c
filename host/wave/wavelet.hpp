#pragma once

#include <complex>
#include <span>
#include <string>
#include <vector>

#include "host/core/setting.hpp"

namespace kiln::wave {

/// A smooth low-pass filter: 1 up to `pass` and 0 from `stop`, both within 2e-5.
struct Band {
  double pass;
  double stop;

  double gain(double frequency) const;
  /// How long its impulse response lasts on either side.
  double ringing() const;
};

/// A source's time function before its delay and amplitude, as samples of a band-limited signal.
struct Wavelet {
  std::string name;
  std::vector<float> samples;  ///< Divided by `peak`.
  double peak = 1;
  double interval = 0;
  double start = 0;  ///< The time of the first sample.
  double default_delay = 0;
  double frequency = 0;  ///< Ricker's peak frequency, or its like for another wavelet.
  double bandwidth = 0;  ///< Above this the spectrum is under 1e-4 of its peak.

  double end() const { return start + interval * static_cast<double>(samples.size()); }
  /// The Fourier transform of `samples`, at frequencies from 0 up.
  std::vector<std::complex<double>> spectrum(std::span<const double> frequencies) const;
};

Wavelet ricker_wavelet(double frequency);
/// Of unit area, with a spectrum that is flat up to `frequency` and gone at about twice that.
Wavelet impulse_wavelet(double frequency);

/// `source.wavelet` and its keys. An impulse's frequency defaults to the highest that the grid
/// carries.
Wavelet read_wavelet(const Setting& source, double carried_frequency);

}  // namespace kiln::wave
