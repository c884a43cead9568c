#include "host/mc/diagnostics.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <vector>

#include "host/core/large_vector.hpp"
#include "host/mc/autocorrelation.hpp"

namespace kiln::mc {
namespace {

/// By Acklam's rational approximations, within 1.2e-9.
double normal_quantile(double p) {
  const auto polynomial = [](double x, auto... coefficients) {
    double sum = 0;
    ((sum = sum * x + coefficients), ...);
    return sum;
  };
  if (const double q = p - 0.5; std::abs(q) < 0.47575) {
    return q *
           polynomial(q * q, -39.69683028665376, 220.9460984245205, -275.9285104469687,
                      138.3577518672690, -30.66479806614716, 2.506628277459239) /
           polynomial(q * q, -54.47609879822406, 161.5858368580409, -155.6989798598866,
                      66.80131188771972, -13.28068155288572, 1.0);
  }
  const double q = std::sqrt(-2 * std::log(std::min(p, 1 - p)));
  return (p < 0.5 ? 1 : -1) *
         polynomial(q, -0.007784894002430293, -0.3223964580411365, -2.400758277161838,
                    -2.549732539343734, 4.374664141464968, 2.938163982698783) /
         polynomial(q, 0.007784695709041462, 0.3224671290700398, 2.445134137142996,
                    3.754408661907416, 1.0);
}

/// Values in order, and where each was.
struct Sorted {
  LargeVector<double> values;
  LargeVector<std::uint32_t> places;
};

/// A radix sort on float32 offsets from a typical value, which leaves few ties to settle exactly.
Sorted sort_values(std::span<const double> values, double typical, double scale) {
  constexpr int digit_bits = 11;
  const auto digit = [](std::uint64_t entry, int pass) {
    return entry >> (32 + pass * digit_bits) & ((1 << digit_bits) - 1);
  };
  LargeVector<std::uint64_t> entries(values.size());
  std::array<std::array<std::uint32_t, 1 << digit_bits>, 3> starts{};
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto bits =
        std::bit_cast<std::int32_t>(static_cast<float>((values[i] - typical) * scale) + 0.0F);
    const auto key = static_cast<std::uint32_t>(bits ^ (bits >> 31 | INT32_MIN));
    entries[i] = std::uint64_t{key} << 32 | i;
    for (int pass = 0; pass < 3; ++pass) ++starts[pass][digit(entries[i], pass)];
  }
  {
    LargeVector<std::uint64_t> spare(values.size());
    for (int pass = 0; pass < 3; ++pass) {
      std::exclusive_scan(starts[pass].begin(), starts[pass].end(), starts[pass].begin(), 0U);
      for (const std::uint64_t entry : entries) spare[starts[pass][digit(entry, pass)]++] = entry;
      std::swap(entries, spare);
    }
  }
  Sorted sorted{LargeVector<double>(values.size()), LargeVector<std::uint32_t>(values.size())};
  for (std::size_t i = 0; i < values.size(); ++i) {
    sorted.places[i] = static_cast<std::uint32_t>(entries[i]);
    sorted.values[i] = values[sorted.places[i]];
  }
  for (std::size_t i = 1; i < values.size(); ++i) {
    if (sorted.values[i - 1] <= sorted.values[i]) continue;
    std::size_t first = i;
    std::size_t end = i;
    while (first > 0 && entries[first - 1] >> 32 == entries[i] >> 32) --first;
    while (end < values.size() && entries[end] >> 32 == entries[i] >> 32) ++end;
    std::ranges::sort(std::span(sorted.places).subspan(first, end - first), {},
                      [&](std::uint32_t place) { return values[place]; });
    for (std::size_t at = first; at < end; ++at) sorted.values[at] = values[sorted.places[at]];
  }
  return sorted;
}

/// Interpolated between ranks, as NumPy does.
double quantile(std::span<const double> sorted, double level) {
  const double rank = level * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(rank);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                   rank - std::floor(rank));
}

/// The distances from the median, by merging its two sides. They are taken from the nearer middle
/// value, so that those two tie whatever the rounding.
Sorted fold(const Sorted& sorted) {
  const auto count = std::ssize(sorted.values);
  const auto distance = [&](std::int64_t rank) {
    const double x = sorted.values[rank];
    return std::max(sorted.values[(count - 1) / 2] - x, x - sorted.values[count / 2]);
  };
  Sorted folded{LargeVector<double>(count), LargeVector<std::uint32_t>(count)};
  for (std::int64_t low = 0, high = count - 1; low <= high;) {
    const double below = distance(low);
    const double above = distance(high);
    const auto takes_low = static_cast<std::int64_t>(below > above);
    folded.values[high - low] = std::max(below, above);
    folded.places[high - low] = sorted.places[high + takes_low * (low - high)];
    low += takes_low;
    high -= 1 - takes_low;
  }
  return folded;
}

/// Gives each value the normal score of its rank. Ties share their mean rank.
void score_ranks(const Sorted& sorted, std::span<float> scores) {
  const double scale = 1 / (static_cast<double>(scores.size()) + 0.25);
  for (std::size_t first = 0, end = 0; first < scores.size(); first = end) {
    while (end < scores.size() && sorted.values[end] == sorted.values[first]) ++end;
    const auto score = static_cast<float>(
        normal_quantile((0.5 * static_cast<double>(first + end) + 0.125) * scale));
    for (std::size_t at = first; at < end; ++at) scores[sorted.places[at]] = score;
  }
}

}  // namespace

Diagnostics diagnose(std::span<const double> draws, std::int64_t chains) {
  if (!std::ranges::all_of(draws, [](double x) { return std::isfinite(x); })) return {};
  // The halves of a chain of odd length leave out its middle draw.
  const std::int64_t length = std::ssize(draws) / chains;
  const bool drops_middle = length >= 4 && length % 2 == 1;
  std::vector<double> without_middles;
  std::vector<double> middles;
  for (std::int64_t i = 0; drops_middle && i < std::ssize(draws); ++i) {
    (i % length == length / 2 ? middles : without_middles).push_back(draws[i]);
  }
  const std::span<const double> split = drops_middle ? without_middles : draws;

  const double typical = split[split.size() / 2];
  double reach = 0;
  for (const double x : split) reach = std::max(reach, std::abs(x - typical));
  const double scale = std::isnormal(reach) ? 1 / reach : 1;
  const Sorted sorted = sort_values(split, typical, scale);
  std::vector<double> merged(drops_middle ? draws.size() : 0);
  std::ranges::sort(middles);
  if (drops_middle) std::ranges::merge(sorted.values, middles, merged.begin());
  const auto all = drops_middle ? std::span<const double>(merged) : std::span(sorted.values);
  Diagnostics result{quantile(all, 0.05), quantile(all, 0.5), quantile(all, 0.95)};
  if (length < 4 || reach == 0) return result;

  LargeVector<float> work(split.size());
  const auto effective_size_of = [&](const auto& transform) {
    std::ranges::transform(split, work.begin(),
                           [&](double x) { return static_cast<float>(transform(x)); });
    return ChainSeries(work, 2 * chains).effective_size();
  };
  result.ess_mean = effective_size_of([&](double x) { return (x - result.q50) * scale; });
  result.ess_tail = std::fmin(effective_size_of([&](double x) { return x <= result.q05; }),
                              effective_size_of([&](double x) { return x <= result.q95; }));
  score_ranks(sorted, work);
  ChainSeries bulk(work, 2 * chains);
  result.ess_bulk = bulk.effective_size();
  score_ranks(fold(sorted), work);
  result.r_hat = std::fmax(bulk.r_hat(), ChainSeries(work, 2 * chains).r_hat());
  return result;
}

}  // namespace kiln::mc
