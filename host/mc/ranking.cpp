#include "host/mc/ranking.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "host/core/parallel.hpp"

namespace kiln::mc {
namespace {

constexpr int fraction_bits = 10;
constexpr int each_side = 1 << 15;  // Bins, which span 32 powers of two.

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

/// Of the ranks from `first` to before `end`, which tie.
float normal_score(std::int64_t first, std::int64_t end, std::int64_t count) {
  return static_cast<float>(normal_quantile((0.5 * static_cast<double>(first + end) + 0.125) /
                                            (static_cast<double>(count) + 0.25)));
}

double central_value(std::span<const double> values) {
  std::array<double, 61> sample{};
  for (std::size_t i = 0; i < sample.size(); ++i)
    sample[i] = values[i * values.size() / sample.size()];
  std::ranges::sort(sample);
  return sample[sample.size() / 2];
}

/// Returns the reach. The bits of a positive number rise with it.
KILN_VECTORISED double find_bins(std::span<const double> values, double centre,
                                 std::uint16_t* bins) {
  const auto distance = [&](double x) { return std::bit_cast<std::int64_t>(std::abs(x - centre)); };
  std::int64_t reach = 0;
  for (const double x : values) reach = std::max(reach, distance(x));
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::int64_t inward = std::min<std::int64_t>(
        (reach - distance(values[i])) >> (52 - fraction_bits), each_side - 1);
    bins[i] = static_cast<std::uint16_t>(values[i] < centre ? inward : 2 * each_side - 1 - inward);
  }
  return std::bit_cast<double>(reach);
}

}  // namespace

Ranking::Ranking(std::span<const double> values)
    : values_(values), bins_(values.size()), starts_(2 * each_side + 1) {
  reach_ = find_bins(values, central_value(values), bins_.data());
  for (const std::uint16_t bin : bins_) ++starts_[bin + 1];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
}

std::uint16_t Ranking::bin_of_rank(std::int64_t rank) const {
  return static_cast<std::uint16_t>(std::ranges::upper_bound(starts_, rank) - starts_.begin() - 1);
}

std::pair<double, double> Ranking::around(double level) const {
  const double rank = level * static_cast<double>(values_.size() - 1);
  const auto below = static_cast<std::int64_t>(rank);
  const auto above = static_cast<std::int64_t>(std::ceil(rank));
  const std::uint16_t low = bin_of_rank(below);
  const auto width = static_cast<unsigned>(bin_of_rank(above) - low);
  std::vector<double> near;
  for (std::size_t i = 0; i < bins_.size(); ++i) {
    if (static_cast<unsigned>(bins_[i] - low) <= width) near.push_back(values_[i]);
  }
  const auto select = [&](std::int64_t wanted) {
    const auto place = near.begin() + (wanted - starts_[low]);
    std::ranges::nth_element(near, place);
    return *place;
  };
  return {select(below), select(above)};
}

double Ranking::quantile(double level) const {
  const auto [below, above] = around(level);
  return std::lerp(below, above, std::fmod(level * static_cast<double>(values_.size() - 1), 1));
}

bool Ranking::needs_sorting(int bin) const {
  const std::uint32_t beyond = std::min(starts_[bin], starts_.back() - starts_[bin + 1]);
  return starts_[bin + 1] - starts_[bin] > (values_.size() > 1 << 16 ? 1 + beyond / 128 : 1);
}

void Ranking::score(std::span<float> scores) const {
  std::vector<float> of_bins(2 * each_side);
  for (int bin = 0; bin < 2 * each_side; ++bin) {
    if (starts_[bin] == starts_[bin + 1]) continue;
    of_bins[bin] = normal_score(starts_[bin], starts_[bin + 1], std::ssize(values_));
  }
  for (std::size_t i = 0; i < bins_.size(); ++i) scores[i] = of_bins[bins_[i]];
  score_by_sorting(scores);
}

void Ranking::score_by_sorting(std::span<float> scores) const {
  LargeVector<std::uint32_t> by_bin(values_.size());
  std::vector<std::uint32_t> ends = starts_;
  std::vector<char> wanted(2 * each_side);
  for (int bin = 0; bin < 2 * each_side; ++bin) wanted[bin] = static_cast<char>(needs_sorting(bin));
  for (std::uint32_t i = 0; i < bins_.size(); ++i) {
    if (wanted[bins_[i]] != 0) by_bin[ends[bins_[i]]++] = i;
  }
  const auto value = [&](std::uint32_t place) { return values_[place]; };
  for (int bin = 0; bin < 2 * each_side; ++bin) {
    const auto places = std::span(by_bin).subspan(starts_[bin], ends[bin] - starts_[bin]);
    if (std::ranges::adjacent_find(places, std::not_equal_to(), value) == places.end()) continue;
    std::ranges::sort(places, {}, value);
    for (std::int64_t first = 0, end = 0; first < std::ssize(places); first = end) {
      while (end < std::ssize(places) && value(places[end]) == value(places[first])) ++end;
      const float tied =
          normal_score(starts_[bin] + first, starts_[bin] + end, std::ssize(values_));
      for (std::int64_t at = first; at < end; ++at) scores[places[at]] = tied;
    }
  }
}

}  // namespace kiln::mc
