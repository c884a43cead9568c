#include "host/wave/time_warp.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "cuda/maths/portable.hpp"

namespace kiln::wave {
namespace {

using std::numbers::pi;

/// The stop band's edge over the pass band's. A wider gap makes filters shorter, and costs samples.
constexpr double transition = 1.5;

/// How long a run goes on past what it needs, in periods of the pass band's edge: first untouched,
/// then fading. A recording that was cut short would spoil the samples before the cut.
constexpr double guard_periods = 2;
constexpr double fade_periods = 3.5;

}  // namespace

TimeWarp::TimeWarp(double step, double bandwidth, bool correct)
    : step_(step), half_angle_(pi * step * (correct ? 1 : 1e-9)) {
  // Snapshots need room up to twice the pass band below the step's Nyquist frequency.
  const double pass =
      std::min(std::asin(std::min(bandwidth * half_angle_, 1.0)) / half_angle_, 0.25 / step);
  band_ = {pass, transition * pass};
}

int TimeWarp::stride() const { return static_cast<int>(0.5 / (band_.stop * step_)); }

double TimeWarp::physical(double simulated) const {
  const double curved = std::min(simulated, band_.pass);
  return std::sin(curved * half_angle_) / half_angle_ + (simulated - curved) * slope(simulated);
}

double TimeWarp::simulated(double physical) const {
  const double curved = std::min(physical, this->physical(band_.pass));
  return std::asin(curved * half_angle_) / half_angle_ + (physical - curved) / slope(band_.pass);
}

double TimeWarp::slope(double simulated) const {
  return std::cos(std::min(simulated, band_.pass) * half_angle_);
}

std::pair<double, double> TimeWarp::reach(double begin, double end) const {
  // The map's cubic term blurs an instant into an Airy function, whose tail lasts a few of these.
  const double blur =
      4 * std::cbrt(std::max(std::abs(begin), std::abs(end)) * std::pow(half_angle_ / pi, 2) / 8);
  const double least = slope(band_.pass);
  return {std::min(begin, begin * least) - blur, std::max(end, end * least) + blur};
}

PulseMaker::PulseMaker(const TimeWarp& warp, const Band& band, double start, double end,
                       double farthest_delay)
    : warp_(warp), start_(start - band.ringing()), end_(end + band.ringing()) {
  double longest = 0;
  for (const double delay : {-farthest_delay, farthest_delay}) {
    const auto [first, last] = warp.reach(start_ + delay, end_ + delay);
    longest = std::max(longest, last - first);
  }
  length_ = Fourier::fast_length(longest / warp.step() + 2);
  for (std::size_t bin = 0;
       simulated_frequency(bin) < band.stop && static_cast<std::int64_t>(bin) < length_ / 2;
       ++bin) {
    frequencies_.push_back(warp.physical(simulated_frequency(bin)));
    spectrum_.emplace_back(band.gain(simulated_frequency(bin)) * simulated_frequency(1));
  }
}

double PulseMaker::simulated_frequency(std::size_t bin) const {
  return static_cast<double>(bin) / (static_cast<double>(length_) * warp_.step());
}

PulseMaker PulseMaker::for_source(const TimeWarp& warp, const Wavelet& wavelet, double least_delay,
                                  double greatest_delay) {
  PulseMaker maker(warp, warp.band(), wavelet.start, wavelet.end(),
                   std::max(-least_delay, greatest_delay));
  std::ranges::transform(maker.spectrum_, wavelet.spectrum(maker.frequencies_),
                         maker.spectrum_.begin(), std::multiplies<>());
  maker.negligible_ = 3e-6F;
  return maker;
}

PulseMaker PulseMaker::for_snapshot(const TimeWarp& warp, double latest_time) {
  // Each weight costs a pass over the grid, so this filter is as short as can be. It may reach past
  // the stride's Nyquist frequency, as long as what folds back stays above the pass band.
  PulseMaker maker(warp, {0.8 * warp.band().pass, 2 * warp.band().pass}, 0, 0, latest_time);
  for (std::size_t bin = 0; bin < maker.spectrum_.size(); ++bin) {
    maker.spectrum_[bin] *=
        warp.stride() * warp.step() * warp.slope(maker.simulated_frequency(bin));
  }
  maker.negligible_ = 1e-3F;
  return maker;
}

Pulse PulseMaker::at(double delay, Fourier& fourier) const {
  const double first = std::floor(warp_.reach(start_ + delay, end_ + delay).first / warp_.step());
  std::vector<Complex> bins(length_ / 2 + 1);
  for (std::size_t bin = 0; bin < spectrum_.size(); ++bin) {
    bins[bin] = Complex(spectrum_[bin] * phasor(simulated_frequency(bin) * first * warp_.step() -
                                                frequencies_[bin] * delay));
  }
  std::vector<float> values(length_);
  fourier.inverse(bins, values);

  const auto size = [](float value) { return std::abs(value); };
  const float floor = negligible_ * size(std::ranges::max(values, {}, size));
  const auto matters = [&](float value) { return size(value) >= floor; };
  const auto begin = std::ranges::find_if(values, matters);
  const auto end = std::find_if(values.rbegin(), values.rend(), matters).base();
  return {static_cast<std::int64_t>(first) + (begin - values.begin()), {begin, end}};
}

StepRange plan_steps(const TimeWarp& warp, std::int64_t first_step, double duration) {
  const double end =
      warp.reach(0, duration).second + (guard_periods + fade_periods) / warp.band().pass;
  const std::int64_t stride = warp.stride();
  return {-round_up(std::max<std::int64_t>(-first_step, 0), stride),
          round_up(static_cast<std::int64_t>(std::ceil(end / warp.step())), stride)};
}

std::vector<double> TraceUnwarper::sampled_frequencies(const TimeWarp& warp, int stride,
                                                       double period) {
  std::vector<double> frequencies(
      static_cast<std::size_t>(warp.physical(warp.band().stop) * period) + 1);
  for (std::size_t bin = 0; bin < frequencies.size(); ++bin) {
    frequencies[bin] = warp.simulated(static_cast<double>(bin) / period) * stride * warp.step();
  }
  return frequencies;
}

TraceUnwarper::TraceUnwarper(const TimeWarp& warp, const StepRange& steps, int stride,
                             double sample_interval)
    : taper_(steps.count() / stride + 1),
      // Long enough that the end of the unwarped recording does not wrap around to its start.
      period_samples_(Fourier::fast_length(
          (static_cast<double>(steps.count()) * warp.step() / warp.slope(warp.band().pass) +
           warp.band().ringing()) /
          sample_interval)),
      frequencies_(sampled_frequencies(warp, stride,
                                       static_cast<double>(period_samples_) * sample_interval)),
      sampler_(recorded(), frequencies_) {
  const double interval = stride * warp.step();
  const Band fade{0, fade_periods / warp.band().pass};
  for (std::int64_t j = 0; j < recorded(); ++j) {
    taper_[j] =
        static_cast<float>(1 - fade.gain(static_cast<double>(recorded() - 1 - j) * interval));
  }
  const double period = static_cast<double>(period_samples_) * sample_interval;
  const double first_time = static_cast<double>(steps.first) * warp.step();
  for (const double cycles : frequencies_) {
    const double frequency = cycles / interval;
    factors_.emplace_back(phasor(-frequency * first_time) *
                          (warp.band().gain(frequency) * interval / period));
  }
}

void TraceUnwarper::operator()(std::span<float> recording, double scale, std::span<float> trace,
                               Fourier& fourier) const {
  std::ranges::transform(recording, taper_, recording.begin(), std::multiplies<>());
  const std::vector<Complex> spectrum = sampler_(recording, fourier);

  // Frequencies above the trace's Nyquist frequency fold back, as they do in any sampled signal.
  std::vector<Complex> bins(period_samples_ / 2 + 1);
  bins[0] = spectrum[0] * factors_[0];
  for (std::int64_t k = 1, bin = 1; k < std::ssize(spectrum);
       ++k, bin = bin + 1 < period_samples_ ? bin + 1 : 0) {
    const Complex value = spectrum[k] * factors_[k];
    const std::int64_t mirrored = bin == 0 ? 0 : period_samples_ - bin;
    if (bin < std::ssize(bins)) bins[bin] += value;
    if (mirrored < std::ssize(bins)) bins[mirrored] += std::conj(value);
  }
  std::vector<float> period(period_samples_);
  fourier.inverse(bins, period);
  for (std::size_t i = 0; i < trace.size(); ++i) trace[i] = static_cast<float>(scale * period[i]);
}

void TraceUnwarper::transposed(std::span<const float> trace, std::span<float> recording,
                               Fourier& fourier) const {
  std::vector<float> period(period_samples_);
  std::ranges::copy(trace, period.begin());
  std::vector<Complex> bins(period_samples_);
  fourier.forward(period, bins);
  // Each frequency but zero stands for its negative too.
  std::vector<Complex> spectrum(factors_.size());
  for (std::int64_t k = 0; k < std::ssize(spectrum); ++k)
    spectrum[k] = std::conj(bins[k % period_samples_]) * factors_[k] * (k == 0 ? 1.0F : 2.0F);
  sampler_.transposed(spectrum, recording, fourier);
  std::ranges::transform(recording, taper_, recording.begin(), std::multiplies<>());
}

}  // namespace kiln::wave
