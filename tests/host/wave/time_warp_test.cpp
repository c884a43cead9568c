#include "host/wave/time_warp.hpp"

#include <cmath>
#include <numbers>
#include <random>

#include "support/catch.hpp"

namespace kiln::wave {
namespace {

using std::numbers::pi;

constexpr double frequency = 15;
constexpr double delay = 0.1;

/// Leapfrog on u'' + ω² u = f, at each step of the range.
std::vector<float> oscillate(double omega, double step, const Pulse& force,
                             const StepRange& steps) {
  std::vector<float> history{0};
  double before = 0;
  double now = 0;
  for (std::int64_t n = steps.first; n < steps.last; ++n) {
    before =
        std::exchange(now, 2 * now - before + step * step * (force.at(n) - omega * omega * now));
    history.push_back(static_cast<float>(now));
  }
  return history;
}

/// The exact motion once a Ricker wavelet has passed, and its amplitude.
double amplitude(double omega) {
  const double ratio = omega / (2 * pi * frequency);
  return 2 / (std::sqrt(pi) * frequency) * ratio * ratio * std::exp(-ratio * ratio) / omega;
}
double exact(double omega, double time) {
  return amplitude(omega) * std::sin(omega * (time - delay));
}

}  // namespace

TEST_CASE("the spectrum sampler agrees with the direct sum") {
  std::mt19937 random(GENERATE(1, 2, 3));
  const std::int64_t length = GENERATE(1, 2, 17, 256, 1001);
  std::vector<float> signal(length);
  for (float& value : signal) value = std::normal_distribution<float>()(random);
  std::vector<double> frequencies{0, 0.5, 0.999999, -0.25};
  for (int i = 0; i < 30; ++i)
    frequencies.push_back(std::uniform_real_distribution(0.0, 2.0)(random));

  Fourier fourier;
  const auto spectrum = SpectrumSampler(length, frequencies)(signal, fourier);
  for (std::size_t k = 0; k < frequencies.size(); ++k) {
    std::complex<double> sum = 0;
    for (std::int64_t j = 0; j < length; ++j)
      sum += double{signal[j]} * std::polar(1.0, -2 * pi * frequencies[k] * static_cast<double>(j));
    REQUIRE(std::abs(sum - std::complex<double>(spectrum[k])) < 5e-6 * std::sqrt(length));
  }
}

TEST_CASE("warping removes leapfrog's phase error, up to the last sample of a long run") {
  const double step = GENERATE(0.0002, 0.0022, 0.0036);
  const double duration = GENERATE(0.5, 40.0);
  const double sample_interval = GENERATE(0.001, 0.05);
  const double omega = 2 * pi * GENERATE(7.0, 15.0, 33.0);
  const Wavelet wavelet = ricker_wavelet(frequency);
  const TimeWarp warp(step, wavelet.bandwidth, true);
  Fourier fourier;
  const Pulse force = PulseMaker::for_source(warp, wavelet, delay, delay).at(delay, fourier);
  const StepRange steps = plan_steps(warp, force.first_step, duration);
  const std::vector<float> history = oscillate(omega, step, force, steps);
  CAPTURE(step, duration, sample_interval, omega);

  std::vector<float> recording;
  for (std::size_t n = 0; n < history.size(); n += warp.stride()) recording.push_back(history[n]);
  std::vector<float> trace(std::lround(duration / sample_interval) + 1);
  TraceUnwarper(warp, steps, warp.stride(), sample_interval)(recording, 1, trace, fourier);
  double worst = 0;
  for (std::size_t i = 0; i < trace.size(); ++i) {
    const double time = static_cast<double>(i) * sample_interval;
    if (time > 2 * delay) worst = std::max(worst, std::abs(trace[i] - exact(omega, time)));
  }
  CHECK(worst < 1e-3 * amplitude(omega));

  const Pulse weights = PulseMaker::for_snapshot(warp, duration).at(duration, fourier);
  double snapshot = 0;
  for (std::int64_t n = steps.first; n <= steps.last; n += warp.stride())
    snapshot += weights.at(n) * history[n - steps.first];
  CHECK(std::abs(snapshot - exact(omega, duration)) < 5e-3 * amplitude(omega));
}

}  // namespace kiln::wave
