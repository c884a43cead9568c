#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "host/core/archive.hpp"

namespace kiln::mc {

/// The covariance of the points that have been added.
class Covariance {
 public:
  /// `points` is [point][dimension].
  void add(std::span<const double> points, int dimension);

  /// Moves a Cholesky factor, packed as in Tuning, towards that of this covariance, and starts
  /// afresh. The old covariance keeps the weight of `old_points` points. That steadies the estimate
  /// and, unlike shrinking towards a diagonal, harms no strong correlation.
  void update(std::vector<double>& factor, double old_points);

  void state(Archive& archive) { archive(count_, origin_, sums_, products_); }

 private:
  std::int64_t count_ = 0;
  std::vector<double> origin_;
  std::vector<double> sums_;
  std::vector<double> products_;  ///< Their lower triangle.
};

}  // namespace kiln::mc
