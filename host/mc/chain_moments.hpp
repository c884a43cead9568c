#pragma once

#include <cstdint>
#include <vector>

namespace kiln::mc {

/// The value at that rank, rounded down.
double rough_quantile(std::vector<double> values, double level);

/// The mean and the standard deviation of one quantity in each of a run's chains.
struct ChainMoments {
  std::vector<double> means;
  std::vector<double> sds;
  double draws;  ///< In each chain.

  double mean() const;
  double sd() const;
  /// Gelman and Rubin's, which sees the chains whose draws were not kept.
  double r_hat() const;
  /// For superchains of so many neighbours with one start (Margossian and others, 2024).
  double nested_r_hat(std::int64_t superchain_size) const;

  struct Outliers {
    std::int64_t count = 0;
    std::int64_t worst = 0;
    double excess = 0;  ///< The share that they add to the standard deviation.
  };
  /// The chains whose draws are far further from the centre than those of nearly all others.
  Outliers outliers() const;
};

}  // namespace kiln::mc
