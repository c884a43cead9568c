#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/mc/session_job.hpp"
#include "host/mc/session_settings.hpp"

namespace kiln::mc {
namespace {

/// The values that one field's sessions took, in order, and how many took each.
struct Distribution {
  std::vector<double> values;
  std::vector<std::uint64_t> counts;

  Distribution(std::span<const std::uint64_t> bins, double origin) {
    for (int bin = 0; bin < OffsetBins::count; ++bin) {
      if (bins[bin] == 0) continue;
      values.push_back(origin + OffsetBins::offset(bin));
      counts.push_back(bins[bin]);
    }
  }

  /// Interpolated between ranks, as NumPy does.
  double quantile(double level) const {
    std::vector<std::uint64_t> through(counts.size());
    std::partial_sum(counts.begin(), counts.end(), through.begin());
    const auto at = [&](double rank) {
      return values[std::ranges::upper_bound(through, static_cast<std::uint64_t>(rank)) -
                    through.begin()];
    };
    const double rank = level * static_cast<double>(through.back() - 1);
    return std::lerp(at(std::floor(rank)), at(std::ceil(rank)), rank - std::floor(rank));
  }
};

void write_distribution(const hdf5::File& result, const std::string& field,
                        const Distribution& distribution) {
  const std::string group = "/distribution/" + field;
  create_axis(result, {group + "/value", distribution.values});
  write_array(result, group + "/counts", {group + "/value"}, distribution.counts);
}

/// Of each column of the table.
struct Spreads {
  std::vector<double> mean;
  std::vector<double> sd;
  std::vector<double> standard_error;

  Spreads(const std::vector<double>& origins, const std::vector<double>& block_moments,
          double count) {
    std::vector<double> sums(2 * origins.size());
    for (std::size_t i = 0; i < block_moments.size(); ++i)
      sums[i % sums.size()] += block_moments[i];
    for (std::size_t column = 0; column < origins.size(); ++column) {
      const double sum = sums[2 * column];
      mean.push_back((origins[column] * count + sum) / count);
      sd.push_back(
          std::sqrt(std::max(0.0, sums[2 * column + 1] - sum * sum / count) / (count - 1)));
      standard_error.push_back(sd.back() / std::sqrt(count));
    }
  }
};

}  // namespace

Outcome summarise_sessions(const hdf5::File& result, const SideFiles& /*side_files*/) {
  constexpr int fields = SessionTable::fields;
  const std::vector<std::string> names(session_fields.begin(), session_fields.end());
  const auto origins = result.dataset("/tally/origins").read<double>();
  const auto bins = result.dataset("/tally/bins").read<std::uint64_t>();
  const Spreads spreads(origins, result.dataset("/tally/moments").read<double>(),
                        result.number("session_count"));
  result.remove("/tally");

  create_axis(result, {"/summary/name", names});
  create_axis(result, {"/summary/tier", std::ssize(origins) - fields});
  const auto write_columns = [&](const std::string& name, const std::vector<double>& values) {
    write_array(result, "/summary/" + name, {"/summary/name"},
                std::vector(values.begin(), values.begin() + fields));
    write_array(result, "/summary/tier_" + name, {"/summary/tier"},
                std::vector(values.begin() + fields, values.end()));
  };
  write_columns("mean", spreads.mean);
  write_columns("standard_error", spreads.standard_error);
  write_columns("sd", spreads.sd);

  std::vector<Distribution> distributions;
  for (int field = 0; field < fields; ++field) {
    distributions.emplace_back(
        std::span(bins).subspan(field * OffsetBins::count, OffsetBins::count), origins[field]);
    write_distribution(result, names[field], distributions.back());
  }
  for (const int percent : {1, 5, 25, 50, 75, 95, 99}) {
    std::vector<double> values(fields);
    std::ranges::transform(distributions, values.begin(), [&](const Distribution& field) {
      return field.quantile(percent / 100.0);
    });
    write_array(result, fmt::format("/summary/q{:02}", percent), {"/summary/name"}, values);
  }

  const auto mean_count = [&](SessionTable::Count field) {
    return spreads.mean[int{SessionTable::amount_fields} + field];
  };
  const double returned = spreads.mean[SessionTable::payout] / mean_count(SessionTable::spins);
  write_array(result, "/summary/return_to_player", {}, std::vector{returned});
  write_array(result, "/summary/ruin_probability", {},
              std::vector{mean_count(SessionTable::ruined)});

  Outcome outcome{{{"", fmt::format("{:>12} {:>10} {:>10} {:>10} {:>10} {:>10}", "mean",
                                    "std error", "sd", "q05", "q50", "q95")}}};
  for (int field = 0; field < fields - 1; ++field) {
    const Distribution& values = distributions[field];
    outcome.facts.emplace_back(
        names[field],
        fmt::format("{:12.7g} {:10.2g} {:10.5g} {:10.6g} {:10.6g} {:10.6g}", spreads.mean[field],
                    spreads.standard_error[field], spreads.sd[field], values.quantile(0.05),
                    values.quantile(0.5), values.quantile(0.95)));
  }
  outcome.facts.emplace_back("return", fmt::format("{:.6g}% of stakes", 100 * returned));
  outcome.facts.emplace_back(
      "ruin", fmt::format("{:.6g}% of sessions", 100 * mean_count(SessionTable::ruined)));
  return outcome;
}

}  // namespace kiln::mc
