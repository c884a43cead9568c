#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace kiln::mc {

/// Equally long chains of one quantity, whose values are of the order of 1.
class ChainSeries {
 public:
  /// Subtracts each chain's mean from its values.
  ChainSeries(std::span<float> values, std::int64_t chains);

  double r_hat() const;
  /// By Geyer's initial monotone sequence, as in Stan and ArviZ. NaN if the quantity is constant.
  double effective_size();

 private:
  double correlation(std::int64_t lag);
  void find_more_lags();

  std::span<const float> values_;
  std::int64_t chains_;
  std::int64_t length_;
  double within_ = 0;  ///< The mean of the chains' variances.
  double overall_ = 0;
  std::vector<double> covariances_;  ///< By lag, as far as they have been needed.
};

}  // namespace kiln::mc
