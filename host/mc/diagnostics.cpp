#include "host/mc/diagnostics.hpp"

#include <algorithm>
#include <cfloat>

#include "host/mc/autocorrelation.hpp"
#include "host/mc/ranking.hpp"

namespace kiln::mc {
namespace {

/// The halves of a chain of odd length leave out its middle draw. This closes the gaps.
std::span<double> without_middles(std::span<double> draws, std::int64_t length) {
  auto kept = draws.begin() + length / 2;
  for (std::int64_t middle = length / 2; middle < std::ssize(draws); middle += length) {
    kept = std::copy(draws.begin() + middle + 1,
                     draws.begin() + std::min(middle + length, std::ssize(draws)), kept);
  }
  return {draws.begin(), kept};
}

}  // namespace

Diagnostics diagnose(std::span<double> draws, std::int64_t chains) {
  if (!std::ranges::all_of(draws, [](double x) { return std::isfinite(x); })) return {};
  Ranking ranking(draws);
  Diagnostics result{ranking.quantile(0.05), ranking.quantile(0.5), ranking.quantile(0.95)};
  const std::int64_t length = std::ssize(draws) / chains;
  if (length < 4) return result;
  if (length % 2 == 1) ranking = Ranking(draws = without_middles(draws, length));
  if (ranking.reach() == 0) return result;

  LargeVector<float> work(draws.size());
  const auto effective_size_of = [&](const auto& transform) {
    std::ranges::transform(draws, work.begin(), transform);
    return ChainSeries(work, 2 * chains).effective_size();
  };
  const auto at_most = [](double limit) {
    return [=](double x) { return x <= limit ? 1.0F : 0.0F; };
  };
  const double scale = std::isnormal(ranking.reach()) ? 1 / ranking.reach() : 1;
  result.ess_mean =
      effective_size_of([=](double x) { return static_cast<float>((x - result.q50) * scale); });
  result.ess_tail =
      std::fmin(effective_size_of(at_most(result.q05)), effective_size_of(at_most(result.q95)));
  ranking.score(work);
  ChainSeries bulk(work, 2 * chains);
  result.ess_bulk = bulk.effective_size();

  // Distances are from the nearer middle value, so that those two tie whatever the rounding.
  const auto [lower, upper] = ranking.around(0.5);
  for (double& x : draws) x = std::min(std::max(lower - x, x - upper), DBL_MAX);
  Ranking{draws}.score(work);
  result.r_hat = std::fmax(bulk.r_hat(), ChainSeries(work, 2 * chains).r_hat());
  return result;
}

}  // namespace kiln::mc
