#pragma once

#include <cmath>
#include <cstdint>
#include <span>

namespace kiln::mc {

/// Rank-normalised and split, after Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021). None
/// depends on the scale of the draws. NaN stands for what the draws cannot tell.
struct Diagnostics {
  double q05 = NAN;
  double q50 = NAN;
  double q95 = NAN;
  double ess_mean = NAN;
  double ess_bulk = NAN;
  double ess_tail = NAN;
  double r_hat = NAN;
};

/// The most working memory for each draw.
inline constexpr double diagnosis_bytes = 16;

/// `draws` is [chain][draw], and has fewer than 2^32 values. It is overwritten.
Diagnostics diagnose(std::span<double> draws, std::int64_t chains);

}  // namespace kiln::mc
