#pragma once

#include "cuda/maths/mc_lanes.hpp"

namespace kiln::mc {

/// The Cholesky factor L of the posterior's covariance, as far as warm-up has found it.
///
/// With many dimensions its products outweigh the model. A thread then works on several sums at
/// once, which hides their latency, and the members of a team take neighbouring ones.
class Metric {
 public:
  KILN_FORMULA explicit Metric(const Launch& launch)
      : factor_(in_main_memory(static_cast<const Scalar*>(launch.factor))) {
    if constexpr (fits) {
      KILN_UNROLL
      for (int i = 0; i < entries; ++i) near_[i] = factor_[i];
    }
  }

  /// target += scale L v, or scale L' v. The move is summed before it is added, or rounding could
  /// favour one direction.
  template <bool Transposed>
  KILN_FORMULA void add_product(const Reals* v, Reals scale, Reals* target,
                                const auto& members) const {
    KILN_UNROLL_UP_TO(12, dimension)
    for (int first = 0; first < dimension; first += band) {
      const int begin = Transposed || !dense_metric ? first : 0;
      const int end =
          (Transposed && dense_metric) || first + band > dimension ? dimension : first + band;
      const int own = (Transposed ? dimension * dimension : 0) + first + members.member % sharers;
      Reals sums[each];
      KILN_EACH(i, each) sums[i] = -Reals{};
      KILN_UNROLL_BY(dimension <= 12 ? 12 : each > 2 ? 2 : 4)
      for (int k = begin; k < end; ++k) {
        KILN_EACH(i, each) sums[i] += at(own + k * dimension + i * sharers) * v[k];
      }
      KILN_EACH(i, each) {
        const int row = first + i * sharers;
        KILN_UNROLL_BY(sharers > 1 ? 4 : 1)
        for (int member = 0; member < sharers && row + member < dimension; ++member)
          target[row + member] += scale * members.template from<sharers>(member, sums[i]);
      }
    }
  }

 private:
  static constexpr int entries = 2 * dimension * dimension;
  static constexpr bool fits = dimension <= 3;
  static constexpr bool banded = dense_metric && dimension > 12;
  static constexpr int sharers = !banded ? 1 : team < 32 ? team : 32;
  static constexpr int each = !banded                   ? 1
                              : dimension > 8 * sharers ? 8
                                                        : divide_up(dimension, sharers);
  static constexpr int band = sharers * each;
  static_assert(band <= factor_padding);

  KILN_FORMULA Scalar at(int place) const {
    if constexpr (fits) return near_[place];
    return factor_[place];
  }

  const Scalar* factor_;
  Scalar near_[fits ? entries : 1];
};

}  // namespace kiln::mc
