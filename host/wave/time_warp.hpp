#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "host/core/archive.hpp"
#include "host/wave/fourier.hpp"
#include "host/wave/wavelet.hpp"

// The time-dispersion transform (Koene et al. 2018). Leapfrog treats a wave of simulated frequency
// f exactly as the wave equation treats one of frequency sin(π f Δt) / (π Δt). So if the source's
// spectrum is warped by that map before the run, and the results' spectra are warped back, the time
// step leaves no error at all. Each direction is a linear operator of its own.
namespace kiln::wave {

/// The map between frequencies, and the band of simulated frequencies that a run uses.
class TimeWarp {
 public:
  /// Without `correct`, the map is the identity.
  TimeWarp(double step, double bandwidth, bool correct);

  double step() const { return step_; }
  const Band& band() const { return band_; }
  /// Recording every this many steps loses nothing in the band.
  int stride() const;

  double physical(double simulated) const;
  double simulated(double physical) const;
  /// d physical / d simulated, which is also how much sooner an event comes in the simulation.
  double slope(double simulated) const;

  /// The simulated times that can bear on physical times from `begin` to `end`, filters aside.
  std::pair<double, double> reach(double begin, double end) const;

 private:
  double step_;
  /// π Δt, or nearly zero for the identity.
  double half_angle_;
  /// Above the pass band the map goes on in a straight line, which keeps the transform local in
  /// time.
  Band band_;
};

/// A stretch of a signal, sampled at each step from `first_step`.
struct Pulse {
  std::int64_t first_step = 0;
  std::vector<float> values;

  std::int64_t end_step() const { return first_step + std::ssize(values); }
  bool covers(std::int64_t step) const { return step >= first_step && step < end_step(); }
  float at(std::int64_t step) const { return covers(step) ? values[step - first_step] : 0; }
  void state(Archive& archive) { archive(first_step, values); }
};

/// Warps one signal, at any delay within a range, into simulated time.
class PulseMaker {
 public:
  /// What a source must fire so that it acts as the wavelet.
  static PulseMaker for_source(const TimeWarp& warp, const Wavelet& wavelet, double least_delay,
                               double greatest_delay);
  /// The weights by which fields at every `warp.stride()` steps sum to the field at a physical
  /// time.
  static PulseMaker for_snapshot(const TimeWarp& warp, double latest_time);

  Pulse at(double delay, Fourier& fourier) const;
  std::int64_t longest() const { return length_; }

 private:
  PulseMaker(const TimeWarp& warp, const Band& band, double start, double end,
             double farthest_delay);
  double simulated_frequency(std::size_t bin) const;

  TimeWarp warp_;
  double start_;  ///< Of the signal and the filter's ringing, before the delay.
  double end_;
  std::int64_t length_;
  float negligible_ = 0;             ///< The ends are trimmed below this share of the peak.
  std::vector<double> frequencies_;  ///< Physical, for each bin in the band.
  std::vector<std::complex<double>> spectrum_;
};

/// The steps that a run takes: from rest at `first`, which is 0 or earlier, to `last`. Both are
/// multiples of the stride.
struct StepRange {
  std::int64_t first = 0;
  std::int64_t last = 0;

  std::int64_t count() const { return last - first; }
};

/// The steps that give right results from time 0 to `duration`, for sources that start at
/// `first_step`.
StepRange plan_steps(const TimeWarp& warp, std::int64_t first_step, double duration);

/// Turns what a receiver recorded every `stride` steps into a trace in physical time.
class TraceUnwarper {
 public:
  TraceUnwarper(const TimeWarp& warp, const StepRange& steps, int stride, double sample_interval);

  /// The values in a recording, the first of which is at rest.
  std::int64_t recorded() const { return std::ssize(taper_); }
  /// Fills the trace from time 0. The recording is used up.
  void operator()(std::span<float> recording, double scale, std::span<float> trace,
                  Fourier& fourier) const;
  /// The transpose of that, for a scale of 1.
  void transposed(std::span<const float> trace, std::span<float> recording, Fourier& fourier) const;

 private:
  static std::vector<double> sampled_frequencies(const TimeWarp& warp, int stride, double period);

  std::vector<float> taper_;
  std::int64_t period_samples_;
  std::vector<double> frequencies_;  ///< In cycles per recorded value.
  SpectrumSampler sampler_;
  std::vector<Complex> factors_;
};

}  // namespace kiln::wave
