#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "host/core/large_vector.hpp"

namespace kiln::mc {

/// The order of finite values, by counting them into bins: a sort would take longer than sampling.
/// The bins are spaced like floating-point numbers about a central value, so any scale suits them.
class Ranking {
 public:
  /// `values` must outlive this, and be fewer than 2^32.
  explicit Ranking(std::span<const double> values);

  /// The greatest distance of a value from the central one.
  double reach() const { return reach_; }
  /// The values on either side of a quantile. They are exact.
  std::pair<double, double> around(double level) const;
  /// Interpolated between ranks, as NumPy does.
  double quantile(double level) const;
  /// Gives each value the normal score of its rank. Ties share their mean rank. Among more than
  /// 65,536 values, so do those of a bin whose scores would be within 0.01 of each other.
  void score(std::span<float> scores) const;

 private:
  std::uint16_t bin_of_rank(std::int64_t rank) const;
  bool needs_sorting(int bin) const;
  void score_by_sorting(std::span<float> scores) const;

  std::span<const double> values_;
  double reach_ = 0;
  LargeVector<std::uint16_t> bins_;    ///< Of each value.
  std::vector<std::uint32_t> starts_;  ///< The first rank of each bin, and then the count.
};

}  // namespace kiln::mc
