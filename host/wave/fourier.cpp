#include "host/wave/fourier.hpp"

#include <unsupported/Eigen/FFT>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "host/core/kaiser.hpp"

namespace kiln::wave {

using std::numbers::pi;

std::complex<double> phasor(double turns) {
  return std::polar(1.0, 2 * pi * (turns - std::round(turns)));
}

struct Fourier::Plans {
  Eigen::FFT<float> transform{{}, Eigen::FFT<float>::Unscaled};
};

Fourier::Fourier() : plans_(std::make_unique<Plans>()) {}

Fourier::~Fourier() = default;

std::int64_t Fourier::fast_length(double least) {
  // Real transforms are quickest at multiples of 4, and small factors waste at most an eighth.
  for (std::int64_t scale = 4;; scale *= 2) {
    for (const std::int64_t factor : {8, 9, 10, 12, 15}) {
      if (static_cast<double>(scale * factor) >= least) return scale * factor;
    }
  }
}

void Fourier::forward(std::span<const float> signal, std::span<Complex> bins) {
  plans_->transform.fwd(bins.data(), signal.data(), std::ssize(signal));
}

void Fourier::inverse(std::span<const Complex> bins, std::span<float> signal) {
  plans_->transform.inv(signal.data(), bins.data(), std::ssize(signal));
}

SpectrumSampler::SpectrumSampler(std::int64_t length, std::span<const double> frequencies)
    : padded_length_(Fourier::fast_length(2.0 * static_cast<double>(length))),
      compensation_(length) {
  constexpr double shape = 2.3 * kernel_width;  // The best one for twofold padding.
  const std::int64_t centre = length / 2;
  const auto padded = static_cast<double>(padded_length_);
  const double peak = bessel_i0(shape);
  for (std::int64_t j = 0; j < length; ++j) {
    const double angle = pi * kernel_width * static_cast<double>(j - centre) / padded;
    const double root = std::sqrt(shape * shape - angle * angle);
    compensation_[j] = static_cast<float>(peak * root / (kernel_width * std::sinh(root)));
  }
  for (const double frequency : frequencies) {
    const double bin = (frequency - std::floor(frequency)) * padded;
    const double first = std::floor(bin) + 1 - kernel_width / 2.0;
    Interpolation& interpolation = interpolations_.emplace_back();
    interpolation.first_bin = static_cast<std::int64_t>(first) + kernel_width;
    interpolation.shift = Complex(phasor(-frequency * static_cast<double>(centre)));
    for (int k = 0; k < kernel_width; ++k) {
      interpolation.weights[k] =
          static_cast<float>(kaiser_window(2 * (bin - first - k) / kernel_width, shape));
    }
  }
}

std::vector<Complex> SpectrumSampler::operator()(std::span<const float> signal,
                                                 Fourier& fourier) const {
  // The signal's middle goes to time zero, where the kernel tapers it least.
  const std::int64_t centre = std::ssize(signal) / 2;
  std::vector<float> padded(padded_length_);
  for (std::int64_t j = 0; j < centre; ++j)
    padded[padded_length_ - centre + j] = signal[j] * compensation_[j];
  for (std::int64_t j = centre; j < std::ssize(signal); ++j)
    padded[j - centre] = signal[j] * compensation_[j];

  std::vector<Complex> bins(padded_length_ + kernel_width + kernel_width);
  fourier.forward(padded, std::span(bins).subspan(kernel_width, padded_length_));
  std::copy_n(bins.begin() + padded_length_, kernel_width, bins.begin());
  std::copy_n(bins.begin() + kernel_width, kernel_width, bins.end() - kernel_width);

  std::vector<Complex> spectrum(interpolations_.size());
  std::ranges::transform(interpolations_, spectrum.begin(),
                         [&](const Interpolation& interpolation) {
                           Complex sum = 0;
                           for (int k = 0; k < kernel_width; ++k)
                             sum += interpolation.weights[k] * bins[interpolation.first_bin + k];
                           return sum * interpolation.shift;
                         });
  return spectrum;
}

void SpectrumSampler::transposed(std::span<const Complex> values, std::span<float> signal,
                                 Fourier& fourier) const {
  std::vector<Complex> spread(padded_length_ + kernel_width + kernel_width);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Interpolation& interpolation = interpolations_[i];
    const Complex value = values[i] * interpolation.shift;
    for (int k = 0; k < kernel_width; ++k)
      spread[interpolation.first_bin + k] += interpolation.weights[k] * value;
  }
  const auto bins = std::span(spread).subspan(kernel_width, padded_length_);
  for (int k = 0; k < kernel_width; ++k) {
    bins[padded_length_ - kernel_width + k] += spread[k];
    bins[k] += spread[padded_length_ + kernel_width + k];
  }
  // The real part of their forward transform is the inverse transform of these.
  for (std::int64_t bin = 0; bin <= padded_length_ / 2; ++bin)
    bins[bin] = (std::conj(bins[bin]) + bins[bin == 0 ? 0 : padded_length_ - bin]) / 2.0F;

  std::vector<float> padded(padded_length_);
  fourier.inverse(bins, padded);
  const std::int64_t centre = std::ssize(signal) / 2;
  for (std::int64_t j = 0; j < std::ssize(signal); ++j)
    signal[j] = padded[j - centre + (j < centre ? padded_length_ : 0)] * compensation_[j];
}

}  // namespace kiln::wave
