#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace kiln::wave {

using Complex = std::complex<float>;

/// exp(2πi · turns), exact however many whole turns there are.
std::complex<double> phasor(double turns);

/// Real transforms, unscaled. It caches its plans, so each thread needs its own.
class Fourier {
 public:
  Fourier();
  Fourier(const Fourier&) = delete;
  Fourier& operator=(const Fourier&) = delete;
  ~Fourier();

  /// The least length from `least` up that transforms quickly.
  static std::int64_t fast_length(double least);

  /// All bins, those of negative frequencies too.
  void forward(std::span<const float> signal, std::span<Complex> bins);
  /// From the bins up to and including the Nyquist frequency.
  void inverse(std::span<const Complex> bins, std::span<float> signal);

 private:
  struct Plans;
  std::unique_ptr<Plans> plans_;
};

/// Evaluates Σ signal[j] · exp(−2πi · f · j) at any frequencies f, in cycles per sample, in
/// N log N time: a non-uniform FFT with a Kaiser-Bessel kernel (Beatty et al. 2005), good to 1e-6.
class SpectrumSampler {
 public:
  SpectrumSampler(std::int64_t length, std::span<const double> frequencies);

  std::vector<Complex> operator()(std::span<const float> signal, Fourier& fourier) const;
  /// Fills signal[j] with the real part of Σ values[k] · exp(−2πi · f[k] · j).
  void transposed(std::span<const Complex> values, std::span<float> signal, Fourier& fourier) const;

 private:
  static constexpr int kernel_width = 8;

  struct Interpolation {
    std::int64_t first_bin;  ///< Counted from −kernel_width.
    std::array<float, kernel_width> weights;
    Complex shift;
  };

  std::int64_t padded_length_;
  std::vector<float> compensation_;  ///< Undoes the kernel's taper in time.
  std::vector<Interpolation> interpolations_;
};

}  // namespace kiln::wave
