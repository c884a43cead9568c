#include "host/mc/ranking.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "support/catch.hpp"

namespace kiln::mc {

TEST_CASE("ranks and quantiles are those of a sort, whatever the values' distribution") {
  const std::vector<std::function<double(double)>> shapes{
      [](double z) { return 1e9 + z; },          [](double z) { return 1e-200 / z; },
      [](double z) { return std::exp(40 * z); }, [](double z) { return std::erf(z); },
      [](double z) { return std::round(z); },    [](double z) { return std::round(z) + 1e-9 * z; },
      [](double z) { return z > 3 ? 1e300 : z; }};
  std::mt19937_64 engine(1);
  std::normal_distribution<double> normal;
  for (const auto& shape : shapes) {
    for (const int count : {1, 2, 777, 70'000}) {
      std::vector<double> values(count);
      for (double& x : values) x = shape(normal(engine));
      auto sorted = values;
      std::ranges::sort(sorted);
      const Ranking ranking(values);
      for (const double level : {0.05, 0.5, 0.95}) {
        const double rank = level * (count - 1);
        CHECK(ranking.around(level) ==
              std::pair(sorted[static_cast<int>(rank)], sorted[static_cast<int>(std::ceil(rank))]));
      }
      std::vector<float> scores(count);
      ranking.score(scores);
      double worst = 0;
      for (int i = 0; i < count; ++i) {
        const auto ties = std::ranges::equal_range(sorted, values[i]);
        const double rank = static_cast<double>(ties.begin() - sorted.begin()) +
                            0.5 * static_cast<double>(ties.size() + 1);
        const double level = 0.5 * std::erfc(-scores[i] / std::sqrt(2.0));
        const double exact = (rank - 0.375) / (count + 0.25);
        worst = std::max(worst, std::abs(level - exact) / std::min(exact, 1 - exact));
      }
      CHECK(worst < (count < 1000 ? 1e-5 : 4e-3));
    }
  }
}

}  // namespace kiln::mc
