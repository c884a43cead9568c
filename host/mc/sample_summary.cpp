#include <algorithm>
#include <numeric>

#include "cuda/maths/portable.hpp"
#include "host/core/large_vector.hpp"
#include "host/core/parallel.hpp"
#include "host/core/text.hpp"
#include "host/mc/chain_moments.hpp"
#include "host/mc/diagnostics.hpp"
#include "host/mc/sample_job.hpp"

namespace kiln::mc {
namespace {

constexpr double r_hat_limit = 1.05;
constexpr double outlier_limit = 0.02;
constexpr double divergence_limit = 0.01;
/// Noise of this size in the log density begins to show in the draws.
constexpr double rounding_limit = 0.1;
/// Chains that disagree by this much have found nothing to hold them.
constexpr double runaway_sd = 1e30;
constexpr std::size_t rows_shown = 30;

struct Row : Diagnostics {
  double mean = NAN;
  double sd = NAN;
  double mcse_mean = NAN;
  double nested_r_hat = NAN;
  double all_chains_r_hat = NAN;
  ChainMoments::Outliers outliers;
};

/// What the result's attributes say of the run.
struct Run {
  explicit Run(const hdf5::File& result)
      : names(result.dataset("/summary/name").read_text()),
        chains(result.dataset("/chains/chain").shape()[0]),
        draws(result.integer("draws")),
        parameters(result.integer("parameter_count")),
        superchain_size(result.integer("superchain_size")),
        covered_chains(result.integer("diagnostic_chains")),
        stride(result.integer("diagnostic_stride")),
        hamiltonian(result.contains("/tuning/trajectory_length")) {}

  std::vector<std::string> names;
  std::int64_t chains;
  std::int64_t draws;
  std::int64_t parameters;
  std::int64_t superchain_size;
  std::int64_t covered_chains;
  std::int64_t stride;
  bool hamiltonian;
};

/// Appends the covered draws of each of a variable's elements, as [chain][draw].
void read_columns(const hdf5::Dataset& variable, const Run& run,
                  std::vector<LargeVector<double>>& columns) {
  constexpr std::int64_t slab_values = 1 << 21;
  Box covered = Box::whole(variable.shape());
  covered.count[0] = run.covered_chains;
  const std::int64_t size = element_count(Shape(covered.count.begin() + 2, covered.count.end()));
  const std::int64_t stride = covered.count[1] == run.draws ? run.stride : 1;  // Or it is applied.
  const std::int64_t length = divide_up(covered.count[1], stride);
  const std::size_t first = columns.size();
  for (std::int64_t i = 0; i < size; ++i) columns.emplace_back(run.covered_chains * length);
  LargeVector<double> slab(std::min(slab_values, element_count(covered.count)));
  for_each_slab(covered, slab_values, [&](const Box& box) {
    variable.read(box, hdf5::library_type(ElementType::float64), slab.data());
    parallel_for(box.count[0], divide_up<std::int64_t>(box.count[0], 64),
                 [&](std::int64_t begin, std::int64_t end) {
                   for (std::int64_t chain = begin; chain < end; ++chain) {
                     for (std::int64_t kept = divide_up(box.start[1], stride);
                          kept * stride < box.start[1] + box.count[1]; ++kept) {
                       const double* draw =
                           &slab[(chain * box.count[1] + kept * stride - box.start[1]) * size];
                       for (std::int64_t i = 0; i < size; ++i)
                         columns[first + i][(box.start[0] + chain) * length + kept] = draw[i];
                     }
                   }
                 });
  });
}

std::vector<Row> find_rows(const hdf5::File& result, const Run& run) {
  std::vector<LargeVector<double>> columns;
  for (const std::string& path : result.dataset("/tally/variable").read_text())
    read_columns(result.dataset(path), run, columns);
  const auto means = result.dataset("/chains/mean").read<double>();
  const auto sds = result.dataset("/chains/sd").read<double>();
  const auto count = std::ssize(run.names);
  std::vector<Row> rows(count);
  parallel_for(count, 1, [&](std::int64_t i, std::int64_t) {
    Row& row = rows[i] = {diagnose(columns[i], run.covered_chains)};
    ChainMoments moments{std::vector<double>(run.chains), std::vector<double>(run.chains),
                         static_cast<double>(run.draws)};
    for (std::int64_t chain = 0; chain < run.chains; ++chain) {
      moments.means[chain] = means[chain * count + i];
      moments.sds[chain] = sds[chain * count + i];
    }
    row.mean = moments.mean();
    row.sd = moments.sd();
    // The mean is over all chains, which are as efficient as those that the ESS covers.
    row.mcse_mean = row.sd / std::sqrt(row.ess_mean * static_cast<double>(run.chains) /
                                       static_cast<double>(run.covered_chains));
    if (run.superchain_size > 1) row.nested_r_hat = moments.nested_r_hat(run.superchain_size);
    if (run.covered_chains < run.chains && run.draws >= 4) row.all_chains_r_hat = moments.r_hat();
    if (i < run.parameters) row.outliers = moments.outliers();
  });
  return rows;
}

void write_rows(const hdf5::File& result, const std::vector<Row>& rows) {
  const std::vector<std::pair<std::string, double Row::*>> fields{
      {"mean", &Row::mean},         {"sd", &Row::sd},
      {"q05", &Row::q05},           {"q50", &Row::q50},
      {"q95", &Row::q95},           {"mcse_mean", &Row::mcse_mean},
      {"ess_bulk", &Row::ess_bulk}, {"ess_tail", &Row::ess_tail},
      {"r_hat", &Row::r_hat},       {"nested_r_hat", &Row::nested_r_hat}};
  for (const auto& [name, field] : fields) {
    std::vector<double> values(rows.size());
    std::ranges::transform(rows, values.begin(), field);
    write_array(result, "/summary/" + name, {"/summary/name"}, values);
  }
}

Facts tabulate(const std::vector<Row>& rows, const Run& run) {
  const bool nested = run.superchain_size > 1;
  Facts facts{{"", fmt::format("{:>11} {:>10} {:>10} {:>10} {:>10} {:>8} {:>8} {:>8} {:>7}", "mean",
                               "sd", "q05", "q50", "q95", "mcse", "ess_bulk", "ess_tail",
                               nested ? "nested" : "r_hat")}};
  for (std::size_t i = 0; i < std::min(rows.size(), rows_shown); ++i) {
    const Row& row = rows[i];
    facts.emplace_back(
        run.names[i],
        fmt::format(
            "{:>11.6g} {:>10.5g} {:>10.5g} {:>10.5g} {:>10.5g} {:>8.2g} {:>8.0f} {:>8.0f} {:>7.3f}",
            row.mean, row.sd, row.q05, row.q50, row.q95, row.mcse_mean, row.ess_bulk, row.ess_tail,
            nested ? row.nested_r_hat : row.r_hat));
  }
  if (rows.size() > rows_shown)
    facts.emplace_back("...", fmt::format("{} more in /summary", rows.size() - rows_shown));
  if (run.covered_chains < run.chains || run.stride > 1) {
    facts.emplace_back(
        "covered",
        fmt::format("quantiles, ESS and R-hat are of the first {}{}",
                    format_count(run.covered_chains, "chain"),
                    run.stride > 1 ? fmt::format(", at one draw in {}", run.stride) : ""));
  }
  for (auto i = static_cast<std::size_t>(run.parameters); i < rows.size(); ++i) {
    if (!std::isnan(rows[i].mean)) continue;
    facts.emplace_back(
        "no mean",
        fmt::format("in some draws, model.generated leaves {} unset or not finite", run.names[i]));
    break;
  }
  return facts;
}

/// Says how much of the posterior each histogram misses.
void note_histograms(const hdf5::File& result, const Run& run, Facts& facts) {
  for (const Path place : result.datasets()) {
    if (place.parent_path().parent_path() != "/histogram" || place.filename() != "outside")
      continue;
    const double outside = result.dataset(place).read<double>()[0];
    if (outside == 0) continue;
    facts.emplace_back("outside", fmt::format("{:.3g}% of draws miss the range of the histogram {}",
                                              100 * outside / static_cast<double>(run.chains) /
                                                  static_cast<double>(run.draws),
                                              place.parent_path().filename().string()));
  }
}

/// Each warning names the quantity for which its measure is worst.
void judge_chains(const std::vector<Row>& rows, const Run& run,
                  std::vector<std::string>& warnings) {
  const auto worst = [&](const std::function<double(const Row&)>& measure) {
    const auto found = std::ranges::max_element(
        rows, {}, [&](const Row& row) { return std::fmax(measure(row), 0); });
    return std::pair(&*found, run.names[found - rows.begin()]);
  };
  const char* advice = run.hamiltonian ? "Try more warmup and draws, or a non-centred form. If the "
                                         "chains sit in separate modes, no run length helps"
                                       : "Try more warmup, a larger thin, or method = \"hmc\". If "
                                         "the chains sit in separate modes, no run length helps";
  const bool nested = run.superchain_size > 1;
  const auto r_hat = [&](const Row& row) {
    return nested ? row.nested_r_hat : std::fmax(row.r_hat, row.all_chains_r_hat);
  };
  // Even converged superchains differ, by the noise in their means.
  const double limit = std::sqrt(r_hat_limit * r_hat_limit +
                                 (nested ? 1 / static_cast<double>(run.superchain_size) : 0));
  if (const auto [row, name] = worst(r_hat); r_hat(*row) > limit) {
    if (row->sd > runaway_sd)
      advice = "It is running off. Is the posterior proper? Try a prior for it";
    warnings.push_back(
        fmt::format("the chains have not converged: {}R-hat is {:.3f} for {}, above {:.3g}. {}",
                    nested ? "nested " : "", r_hat(*row), name, limit, advice));
  }
  if (const auto [row, name] = worst([](const Row& own) { return own.outliers.excess; });
      row->outliers.excess > outlier_limit) {
    warnings.push_back(
        fmt::format("{} far from the rest, such as chain {}, add {:.1f}% to the sd of {}. They may "
                    "be stuck, or the tails "
                    "too heavy for an sd. Try more warmup, other starts or a tighter prior",
                    format_count(row->outliers.count, "outlying chain"), row->outliers.worst,
                    100 * row->outliers.excess, name));
  }
  for (std::int64_t i = 0; i < run.parameters; ++i) {
    if (run.chains * run.draws == 1 || (rows[i].sd > 0 && std::isfinite(rows[i].sd))) continue;
    warnings.push_back(
        rows[i].sd == 0
            ? fmt::format("{} never moved. Try smaller steps or another start", run.names[i])
            : fmt::format("{} ran off to infinity. Is the posterior proper? Try a prior for it",
                          run.names[i]));
    break;
  }
}

void judge_transitions(const hdf5::File& result, const Run& run, Outcome& outcome) {
  const auto rates = result.dataset("/acceptance/rate").read<double>();
  const double transitions =
      static_cast<double>(run.chains) * static_cast<double>(run.draws) * result.number("thin");
  const double divergent = result.dataset("/acceptance/divergent").read<double>()[0];
  const double invalid = result.dataset("/acceptance/invalid").read<double>()[0];
  std::string line = fmt::format("{:.1f}% accepted", 100 * std::reduce(rates.begin(), rates.end()) /
                                                         static_cast<double>(run.chains));
  if (run.hamiltonian) line += fmt::format("; {:.0f} divergent", divergent);
  if (invalid > 0)
    line += fmt::format("; {:.0f} rejected for a density that is {}", invalid,
                        run.hamiltonian ? "NaN or infinite" : "NaN");
  outcome.facts.emplace_back("steps", line);
  if (divergent > divergence_limit * transitions) {
    outcome.warnings.push_back(fmt::format(
        "{:.1f}% of transitions diverged, so the draws may miss part of the posterior. Try a "
        "non-centred form, "
        "a higher target_acceptance or, for a density with jumps, method = \"metropolis\"",
        100 * divergent / transitions));
  }
  const auto errors = result.dataset("/chains/rounding").read<double>();
  const double noise = ChainMoments{errors, std::vector<double>(errors.size()), 1}.sd();
  if (run.chains > 1 && !(noise <= rounding_limit)) {
    outcome.warnings.push_back(
        fmt::format("the log density has noise of {:.2g}, against one thread in float64. Try "
                    "precision = \"float64\", "
                    "and then threads_per_chain = 1",
                    noise));
  }
}

}  // namespace

Outcome summarise_chains(const hdf5::File& result, const SideFiles& /*side_files*/) {
  const Run run(result);
  const std::vector<Row> rows = find_rows(result, run);
  result.set("sampling_seconds", result.dataset("/tally/seconds").read<double>()[0]);
  result.remove("/tally");
  if (result.contains("/sample_stats/diverging"))
    result.dataset("/sample_stats/diverging").set("dtype", std::string("bool"));
  write_rows(result, rows);
  Outcome outcome{tabulate(rows, run)};
  note_histograms(result, run, outcome.facts);
  judge_chains(rows, run, outcome.warnings);
  judge_transitions(result, run, outcome);
  return outcome;
}

}  // namespace kiln::mc
