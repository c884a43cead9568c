#include "host/wave/wavelet.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "host/io/table.hpp"
#include "host/wave/fourier.hpp"

namespace kiln::wave {
namespace {

using std::numbers::pi;

constexpr std::int64_t max_file_samples = 10'000'000;
/// erfc falls to 4e-5 at this argument.
constexpr double band_edge = 2.9;

/// A formula of time in periods, over `periods` on either side of 0.
template <class Formula>
Wavelet sample_formula(double frequency, double periods, const Formula& formula) {
  constexpr int per_period = 16;
  Wavelet wavelet{.interval = 1 / (frequency * per_period), .frequency = frequency};
  const int reach = static_cast<int>(periods * per_period);
  wavelet.start = -reach * wavelet.interval;
  for (int i = -reach; i <= reach; ++i) {
    wavelet.samples.push_back(static_cast<float>(formula(static_cast<double>(i) / per_period)));
  }
  return wavelet;
}

struct SpectrumMeasures {
  double bandwidth;
  double rms_frequency;
};

SpectrumMeasures measure_spectrum(const Wavelet& wavelet) {
  constexpr float negligible = 1e-4F;
  std::vector<float> padded = wavelet.samples;
  padded.resize(Fourier::fast_length(std::max(2.0 * static_cast<double>(padded.size()), 1024.0)));
  std::vector<Complex> bins(padded.size());
  Fourier().forward(padded, bins);
  bins.resize(padded.size() / 2 + 1);

  const double resolution = 1 / (wavelet.interval * static_cast<double>(padded.size()));
  const float peak =
      std::abs(std::ranges::max(bins, {}, [](Complex bin) { return std::norm(bin); }));
  double power = 0;
  double moment = 0;
  double bandwidth = 0;
  for (std::size_t k = 0; k < bins.size(); ++k) {
    const double frequency = static_cast<double>(k) * resolution;
    power += std::norm(bins[k]);
    moment += std::norm(bins[k]) * frequency * frequency;
    if (std::abs(bins[k]) > negligible * peak) bandwidth = frequency + resolution;
  }
  return {bandwidth, std::sqrt(moment / power)};
}

void check_times(const Setting& setting, const std::vector<double>& times) {
  const double interval = setting.positive();
  for (std::size_t i = 1; i < times.size(); ++i) {
    const double expected = times[0] + interval * static_cast<double>(i);
    // Times are often written with few digits.
    if (std::abs(times[i] - expected) <= 0.3 * interval) continue;
    setting.refuse(
        "the file's times are {:g} s apart on average, and that of sample {} is {:g} s where this "
        "gives {:g} s. They must be even, and in seconds unless the header says otherwise, as "
        "\"time (ms)\" does",
        (times.back() - times[0]) / static_cast<double>(times.size() - 1), i, times[i], expected);
  }
}

Wavelet read_file_wavelet(const Setting& input) {
  input.keys(table_keys({"sample_interval"}));
  Wavelet wavelet{.name = "a wavelet from a file", .interval = input["sample_interval"].positive()};
  const auto [values, times] = read_series(input, "amplitude");
  check_times(input["sample_interval"], times);
  if (!times.empty()) wavelet.default_delay = times[0];
  if (std::ssize(values) > max_file_samples)
    input.refuse("a wavelet may have at most {} samples", max_file_samples);
  wavelet.peak =
      std::abs(std::ranges::max(values, {}, [](double value) { return std::abs(value); }));
  if (wavelet.peak == 0) input.refuse("the wavelet is all zeros");

  // Interpolating between the samples rings for this many beyond their ends.
  constexpr std::size_t margin = 64;
  wavelet.samples.resize(values.size() + 2 * margin);
  std::ranges::transform(values, wavelet.samples.begin() + margin,
                         [&](double value) { return static_cast<float>(value / wavelet.peak); });
  wavelet.start = -wavelet.interval * margin;

  const SpectrumMeasures measures = measure_spectrum(wavelet);
  wavelet.bandwidth = measures.bandwidth;
  // The peak frequency of the Ricker wavelet that has the same RMS frequency.
  wavelet.frequency = measures.rms_frequency * std::sqrt(0.8);
  return wavelet;
}

}  // namespace

double Band::gain(double frequency) const {
  return std::erfc(band_edge * (2 * frequency - pass - stop) / (stop - pass)) / 2;
}

double Band::ringing() const { return 2 * band_edge * band_edge / (pi * (stop - pass)); }

std::vector<std::complex<double>> Wavelet::spectrum(std::span<const double> frequencies) const {
  std::vector<double> per_sample(frequencies.size());
  std::ranges::transform(frequencies, per_sample.begin(),
                         [&](double hertz) { return hertz * interval; });
  Fourier fourier;
  const auto sums = SpectrumSampler(std::ssize(samples), per_sample)(samples, fourier);
  // Being symmetric about the Nyquist frequency, this filter passes through the samples.
  constexpr Band interpolation{0.45, 0.55};
  std::vector<std::complex<double>> values(frequencies.size());
  for (std::size_t k = 0; k < values.size(); ++k) {
    values[k] = std::complex<double>(sums[k]) * phasor(-frequencies[k] * start) *
                (interval * interpolation.gain(per_sample[k]));
  }
  return values;
}

Wavelet ricker_wavelet(double frequency) {
  Wavelet wavelet = sample_formula(frequency, 1.5, [](double periods) {
    const double a = pi * pi * periods * periods;
    return (1 - 2 * a) * std::exp(-a);
  });
  wavelet.name = "a Ricker wavelet";
  wavelet.default_delay = 1.5 / frequency;
  wavelet.bandwidth = measure_spectrum(wavelet).bandwidth;
  return wavelet;
}

Wavelet impulse_wavelet(double frequency) {
  // A sinc that cuts off at 1.5 times the frequency, under a Gaussian that smooths the edge.
  constexpr double cutoff = 1.5;
  constexpr double smoothing = 0.25;
  Wavelet wavelet = sample_formula(frequency, 4.5, [](double periods) {
    const double angle = 2 * pi * cutoff * periods;
    return (angle == 0 ? 1 : std::sin(angle) / angle) *
           std::exp(-std::pow(pi * smoothing * periods, 2));
  });
  wavelet.name = "an impulse";
  wavelet.peak = 2 * cutoff * frequency;
  wavelet.bandwidth = measure_spectrum(wavelet).bandwidth;
  return wavelet;
}

Wavelet read_wavelet(const Setting& source, double carried_frequency) {
  const Setting wavelet = source["wavelet"].otherwise("ricker");
  if (wavelet.is_table()) return read_file_wavelet(wavelet);
  if (wavelet.is_text() && Path(wavelet.text()).extension().string().size() > 1) {
    wavelet.refuse(
        "a file needs its sample interval too: {{ file = \"{}\", sample_interval = ... }}",
        wavelet.text());
  }
  if (wavelet.choice({"ricker", "impulse"}) == "impulse") {
    return impulse_wavelet(source["frequency"].otherwise(carried_frequency).positive());
  }
  return ricker_wavelet(source["frequency"].positive());
}

}  // namespace kiln::wave
