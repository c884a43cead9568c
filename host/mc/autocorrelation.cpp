#include "host/mc/autocorrelation.hpp"

#include <unsupported/Eigen/FFT>

#include <bit>
#include <cmath>
#include <numeric>

#include "host/core/parallel.hpp"

namespace kiln::mc {
namespace {

/// Sums of products are faster than a Fourier transform for so many lags.
constexpr std::int64_t direct_lags = 512;

KILN_VECTORISED double sum_of_products(const float* a, const float* b, std::int64_t count) {
  constexpr std::int64_t piece = 2048;  // Short enough to sum in float32.
  double total = 0;
  for (std::int64_t first = 0; first < count; first += piece) {
    const std::int64_t end = std::min(first + piece, count);
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::int64_t i = first; i < end; ++i) sum += a[i] * b[i];
    total += sum;
  }
  return total;
}

/// Returns the mean that it subtracts.
KILN_VECTORISED double centre(float* values, std::int64_t count) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (std::int64_t i = 0; i < count; ++i) sum += values[i];
  const double mean = sum / static_cast<double>(count);
  for (std::int64_t i = 0; i < count; ++i) values[i] -= static_cast<float>(mean);
  return mean;
}

/// Summed over the chains, for every lag.
std::vector<double> all_lagged_products(std::span<const float> values, std::int64_t length) {
  Eigen::FFT<double> fft;
  fft.SetFlag(Eigen::FFT<double>::HalfSpectrum);
  std::vector<double> padded(std::bit_ceil(static_cast<std::size_t>(2 * length)));
  std::vector<std::complex<double>> spectrum;
  std::vector<std::complex<double>> power(padded.size() / 2 + 1);
  for (std::int64_t first = 0; first < std::ssize(values); first += length) {
    std::ranges::copy(values.subspan(first, length), padded.begin());
    fft.fwd(spectrum, padded);
    for (std::size_t i = 0; i < power.size(); ++i) power[i] += std::norm(spectrum[i]);
  }
  fft.inv(padded, power);
  padded.resize(length);
  return padded;
}

}  // namespace

ChainSeries::ChainSeries(std::span<float> values, std::int64_t chains)
    : values_(values), chains_(chains), length_(std::ssize(values) / chains) {
  std::vector<double> means(chains);
  double squares = 0;
  for (std::int64_t chain = 0; chain < chains; ++chain) {
    float* own = &values[chain * length_];
    means[chain] = centre(own, length_);
    squares += sum_of_products(own, own, length_);
  }
  const double mean = std::reduce(means.begin(), means.end()) / static_cast<double>(chains);
  double between = 0;
  for (const double own : means)
    between += (own - mean) * (own - mean) / static_cast<double>(chains - 1);
  covariances_ = {squares / static_cast<double>(values.size())};
  within_ = squares / static_cast<double>(chains * (length_ - 1));
  overall_ = covariances_[0] + between;
}

double ChainSeries::r_hat() const { return std::sqrt(overall_ / within_); }

void ChainSeries::find_more_lags() {
  const auto known = std::ssize(covariances_);
  std::vector<double> products(std::min(length_, known + std::max<std::int64_t>(7, known / 2)));
  if (known >= direct_lags) products = all_lagged_products(values_, length_);
  for (std::int64_t chain = 0; chain < chains_ && known < direct_lags; ++chain) {
    const float* own = &values_[chain * length_];
    for (std::int64_t lag = known; lag < std::ssize(products); ++lag)
      products[lag] += sum_of_products(own, own + lag, length_ - lag);
  }
  for (const double product : std::span(products).subspan(known))
    covariances_.push_back(product / static_cast<double>(values_.size()));
}

double ChainSeries::correlation(std::int64_t lag) {
  while (lag >= std::ssize(covariances_)) find_more_lags();
  return lag == 0 ? 1 : 1 - (within_ - covariances_[lag]) / overall_;
}

double ChainSeries::effective_size() {
  if (!(overall_ > 0)) return std::nan("");
  const auto pair = [&](std::int64_t lag) { return correlation(lag) + correlation(lag + 1); };
  double time = -1;
  double least = HUGE_VAL;
  std::int64_t lag = 0;
  for (; lag < length_ - 4 && pair(lag) > 0; lag += 2) {
    least = std::min(least, pair(lag));
    time += 2 * least;
  }
  if (correlation(lag) > 0 || pair(lag) >= 0) time += correlation(lag);
  // The floor keeps draws that alternate from an unbounded or negative size.
  const auto count = static_cast<double>(values_.size());
  return count / std::max(time, 1 / std::log10(count));
}

}  // namespace kiln::mc
