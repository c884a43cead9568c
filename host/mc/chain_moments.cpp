#include "host/mc/chain_moments.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace kiln::mc {
namespace {

double mean_of(std::span<const double> values) {
  double offsets = 0;
  for (const double value : values) offsets += value - values[0];
  return values[0] + offsets / static_cast<double>(values.size());
}

double mean_square(std::span<const double> values, double centre = 0) {
  double sum = 0;
  for (const double value : values) sum += (value - centre) * (value - centre);
  return sum / static_cast<double>(values.size());
}

double variance_of(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  return mean_square(values, mean_of(values)) * count / (count - 1);
}

}  // namespace

double rough_quantile(std::vector<double> values, double level) {
  const auto place =
      values.begin() + static_cast<std::int64_t>(level * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

double ChainMoments::mean() const { return mean_of(means); }

double ChainMoments::sd() const {
  const auto chains = static_cast<double>(means.size());
  const double scatter = (draws - 1) * mean_square(sds) + draws * mean_square(means, mean());
  return std::sqrt(scatter * chains / (chains * draws - 1));
}

double ChainMoments::r_hat() const {
  return std::sqrt((draws - 1) / draws + variance_of(means) / mean_square(sds));
}

double ChainMoments::nested_r_hat(std::int64_t superchain_size) const {
  std::vector<double> centres;
  std::vector<double> variances;
  for (std::size_t first = 0; first < means.size(); first += superchain_size) {
    const auto own = std::span(means).subspan(first, superchain_size);
    centres.push_back(mean_of(own));
    variances.push_back(variance_of(own));
  }
  return std::sqrt(1 + variance_of(centres) / (mean_of(variances) + mean_square(sds)));
}

ChainMoments::Outliers ChainMoments::outliers() const {
  if (!std::isfinite(sd())) return {};
  const double centre = rough_quantile(means, 0.5);
  std::vector<double> squares(means.size());
  for (std::size_t chain = 0; chain < means.size(); ++chain) {
    squares[chain] = sds[chain] * sds[chain] + (means[chain] - centre) * (means[chain] - centre);
  }
  const double median = rough_quantile(squares, 0.5);
  const double limit = std::max(4 * median, median + 10 * (rough_quantile(squares, 0.9) - median));
  ChainMoments rest{.draws = draws};
  for (std::size_t chain = 0; chain < means.size(); ++chain) {
    if (squares[chain] > limit) continue;
    rest.means.push_back(means[chain]);
    rest.sds.push_back(sds[chain]);
  }
  return {std::ssize(means) - std::ssize(rest.means),
          std::ranges::max_element(squares) - squares.begin(), sd() / rest.sd() - 1};
}

}  // namespace kiln::mc
