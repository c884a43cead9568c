#include "host/mc/diagnostics.hpp"

#include <algorithm>
#include <random>

#include "host/mc/chain_moments.hpp"
#include "support/catch.hpp"

namespace kiln::mc {
namespace {

/// Stationary chains with unit variance, and that correlation between neighbours.
std::vector<double> autoregressive(int chains, int length, double correlation) {
  std::mt19937_64 engine(1);
  std::normal_distribution<double> normal;
  std::vector<double> draws(static_cast<std::size_t>(chains) * length);
  for (std::size_t i = 0; i < draws.size(); ++i) {
    const double memory = i % length == 0 ? 0 : correlation;
    draws[i] =
        std::sqrt(1 - memory * memory) * normal(engine) + (i > 0 ? memory * draws[i - 1] : 0);
  }
  return draws;
}

Diagnostics diagnosed(std::vector<double> draws, int chains) { return diagnose(draws, chains); }

bool within(double actual, double expected, double share) {
  return std::abs(actual - expected) <= share * std::abs(expected);
}

}  // namespace

TEST_CASE("the ESS of an autoregressive process is its exact one") {
  // The last needs so many lags that they come from a Fourier transform.
  for (const double correlation : {-0.5, 0.0, 0.8, 0.995}) {
    const auto draws = autoregressive(8, 100'000, correlation);
    const Diagnostics found = diagnosed(draws, 8);
    const double exact = 800'000 * (1 - correlation) / (1 + correlation);
    CHECK(within(found.ess_mean, exact, correlation > 0.9 ? 0.15 : 0.04));
    CHECK(within(found.ess_bulk, found.ess_mean, 0.01));
    CHECK(within(found.r_hat, 1, 0.01));
  }
}

TEST_CASE("quantiles count the middle draws that the halves of odd chains leave out") {
  std::mt19937_64 engine(2);
  for (int trial = 0; trial < 200; ++trial) {
    const int chains = 1 + trial % 9;
    std::vector<double> draws(chains * (5 + trial % 4));
    for (double& x : draws) x = static_cast<double>(engine() % (2 + trial));
    const Diagnostics found = diagnosed(draws, chains);
    std::ranges::sort(draws);
    for (const auto& [level, value] :
         {std::pair{0.05, found.q05}, {0.5, found.q50}, {0.95, found.q95}}) {
      const double rank = level * static_cast<double>(draws.size() - 1);
      const auto below = static_cast<int>(rank);
      CHECK(value == std::lerp(draws[below], draws[below + 1], rank - below));
    }
  }
}

TEST_CASE("diagnostics do not depend on the scale or the level of the draws") {
  const auto draws = autoregressive(4, 501, 0.6);
  const Diagnostics plain = diagnosed(draws, 4);
  for (const auto& [scale, level] : {std::pair{1e-20, 0.0}, {1e200, 0.0}, {1e-3, 1e6}}) {
    auto moved = draws;
    for (double& x : moved) x = level + scale * x;
    const Diagnostics found = diagnosed(moved, 4);
    CHECK(within(found.ess_mean, plain.ess_mean, 1e-4));
    CHECK(within(found.ess_bulk, plain.ess_bulk, 1e-4));
    CHECK(within(found.ess_tail, plain.ess_tail, 1e-4));
    CHECK(within(found.r_hat, plain.r_hat, 1e-5));
  }
}

TEST_CASE("quantiles are exact among values that float32 cannot tell apart") {
  auto draws = autoregressive(1, 2001, 0);
  for (std::size_t i = 0; i < draws.size(); ++i)
    draws[i] = 1e-12 * draws[i] + (i % 10 == 0 ? 0 : 5);
  const Diagnostics found = diagnosed(draws, 1);
  std::ranges::sort(draws);
  CHECK(found.q05 == draws[100]);
  CHECK(found.q50 == draws[1000]);
  CHECK(found.q95 == draws[1900]);
}

TEST_CASE("chains that stand still have no large ESS, and those that alternate no negative one") {
  std::vector<double> draws(4000, 0.1);
  CHECK(std::isnan(diagnosed(draws, 4).ess_bulk));
  std::fill_n(draws.begin(), 1000, 0.2);
  CHECK(diagnosed(draws, 4).ess_bulk < 8);
  CHECK(diagnosed(draws, 4).r_hat > 10);
  for (std::size_t i = 0; i < draws.size(); ++i) draws[i] = i % 2 == 0 ? 1 : -1;
  CHECK(within(diagnosed(draws, 4).ess_bulk, 4000 * std::log10(4000), 1e-9));
}

TEST_CASE("R-hat sees chains that differ in level, in spread, or over time") {
  const auto changed = [](const auto& change) {
    auto draws = autoregressive(4, 1000, 0);
    for (int i = 0; i < std::ssize(draws); ++i) draws[i] = change(draws[i], i);
    return diagnosed(draws, 4).r_hat;
  };
  CHECK(changed([](double x, int i) { return i < 1000 ? x + 1 : x; }) > 1.05);
  CHECK(changed([](double x, int i) { return i < 1000 ? 4 * x : x; }) > 1.05);
  CHECK(changed([](double x, int i) { return x + 0.002 * (i % 1000); }) > 1.05);
}

TEST_CASE("one far chain is an outlier, and the tail of many one-draw chains is not") {
  ChainMoments moments{autoregressive(100'000, 1, 0), std::vector<double>(100'000), 1};
  CHECK(moments.outliers().excess < 0.001);
  moments.means[7] = 100;
  CHECK(moments.outliers().worst == 7);
  CHECK(within(moments.outliers().excess, std::sqrt(1.1) - 1, 0.02));
}

}  // namespace kiln::mc
