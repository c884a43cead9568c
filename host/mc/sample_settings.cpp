#include "host/mc/sample_settings.hpp"

#include <bit>
#include <cmath>

#include "host/core/text.hpp"
#include "host/mc/model_source.hpp"
#include "host/run/job.hpp"

namespace kiln::mc {
namespace {

constexpr std::int64_t max_chains = 1 << 26;
constexpr std::int64_t max_steps = 4'000'000'000;
constexpr std::int64_t max_thin = 1'000'000'000;
constexpr int max_bins = 1 << 22;
constexpr int max_team = 256;

std::vector<double> diagonal_factor(const std::vector<double>& diagonal) {
  std::vector<double> factor;
  for (std::size_t row = 0; row < diagonal.size(); ++row) {
    factor.resize(factor.size() + row);
    factor.push_back(diagonal[row]);
  }
  return factor;
}

std::vector<double> read_sigmas(const Setting& sigma, int dimension) {
  std::vector<double> sigmas(dimension);
  const auto items = sigma.is_list() ? sigma.items(dimension) : std::vector(dimension, sigma);
  std::ranges::transform(items, sigmas.begin(), &Setting::positive);
  return sigmas;
}

void read_chains(const Setting& sampler, SampleSettings& settings) {
  const Setting earlier = sampler["continue_from"];
  if (earlier.given()) read_earlier_run(earlier, settings);
  const std::int64_t chains =
      sampler["chains"].otherwise(earlier.given() ? settings.chains : 1024).integer(1, max_chains);
  if (earlier.given() && chains != settings.chains)
    sampler["chains"].refuse("the run to continue has {}", settings.chains);
  settings.chains = chains;
  settings.stored_chains = std::min(chains, sampler["store_chains"].otherwise(chains).integer(0));
  if (!earlier.given()) settings.starts = read_initial(sampler["initial"], settings.model, chains);
  if (!sampler["superchains"].given()) return;
  const std::int64_t superchains = sampler["superchains"].integer(2, chains / 2);
  if (chains % superchains != 0) sampler["superchains"].refuse("must divide the {} chains", chains);
  if (settings.starts.one_each)
    sampler["superchains"].refuse("its chains must share a start, which {} rules out",
                                  settings.starts.key);
  settings.chains_per_start = chains / superchains;
}

void read_lengths(const Setting& sampler, SampleSettings& settings) {
  const std::int64_t dimension = settings.model.layout.dimension;
  const bool tuned = sampler["continue_from"].given() || !settings.dense_metric;
  // A random walk needs more steps the more dimensions it has.
  const std::int64_t slowness = settings.hamiltonian() || tuned ? 1 : dimension;
  settings.warmup = sampler["warmup"]
                        .otherwise(sampler["continue_from"].given() ? 0 : 1000 * slowness)
                        .integer(0, max_steps);
  settings.thin =
      sampler["thin"].otherwise(sampler["draws"].given() ? 1 : slowness).integer(1, max_thin);
  settings.draws = sampler["draws"].otherwise(1000).integer(1, max_steps);
  settings.burn_in = settings.warmup;
  if (tuned || settings.warmup == 0) return;

  const std::int64_t least = std::max<std::int64_t>(128, 4 * dimension);
  settings.pilot_chains = round_up<std::int64_t>(
      std::clamp<std::int64_t>(settings.chains, least, std::max<std::int64_t>(least, 256)),
      tile_chains);
  const bool from_pilot = !settings.starts.one_each || settings.chains <= settings.pilot_chains;
  if (settings.hamiltonian() && from_pilot)
    settings.burn_in = divide_up<std::int64_t>(settings.warmup, 5);
  settings.burn_in = sampler["burn_in"].otherwise(settings.burn_in).integer(0, max_steps);
  // The best rates for a random walk on a normal density are 0.44 in one dimension and 0.234 in
  // many.
  const double usual = settings.hamiltonian()
                           ? 0.85
                           : std::round(234 + 206.0 / static_cast<double>(dimension)) / 1000;
  settings.target_acceptance = sampler["target_acceptance"].otherwise(usual).positive();
  if (settings.target_acceptance >= 1)
    sampler["target_acceptance"].refuse("must be between 0 and 1");
}

/// Enough to fill a large GPU, as long as each has a few rows of the data or the metric to work on.
int read_team(const Setting& threads, const SampleSettings& settings) {
  const int dimension = settings.model.layout.dimension;
  const double for_metric = settings.dense_metric && dimension > 12 ? 8 : 1;
  // Each thread has its own gradient. One that is too long for registers takes more rows to repay.
  const double for_rows = settings.rows / (dimension > 33 ? dimension : 6);
  const double useful = std::min({std::max(for_rows, for_metric),
                                  0x1p17 / static_cast<double>(settings.chains), 1.0 * max_team});
  const auto usual = static_cast<int>(std::bit_floor(static_cast<unsigned>(std::max(useful, 1.0))));
  const auto team = static_cast<unsigned>(threads.otherwise(usual).integer(1, max_team));
  if (!std::has_single_bit(team)) threads.refuse("must be a power of two");
  return static_cast<int>(team);
}

HistogramAxis read_axis(const Setting& bins, const Setting& range) {
  const auto ends = range.items(2);
  HistogramAxis axis{.low = ends[0].number(),
                     .high = ends[1].number(),
                     .bins = static_cast<int>(bins.integer(1, max_bins))};
  axis.bins_per_unit = axis.bins / (axis.high - axis.low);
  if (!std::isnormal(axis.bins_per_unit) || axis.high < axis.low)
    range.refuse("must be [low, high], with low below high");
  return axis;
}

HistogramSettings read_histogram(const Setting& table, const std::vector<std::string>& labels) {
  table.keys({"name", "variables", "bins", "range"});
  HistogramSettings histogram{table["name"].text()};
  if (histogram.name.empty() || histogram.name == "." ||
      histogram.name.find('/') != std::string::npos) {
    table["name"].refuse("must be a name without a slash");
  }
  const auto variables = table["variables"].items();
  if (variables.empty() || variables.size() > 2)
    table["variables"].refuse("must list one or two variables");
  const std::size_t count = variables.size();
  const auto bins =
      table["bins"].is_list() ? table["bins"].items(count) : std::vector(count, table["bins"]);
  const bool bare = count == 1 && table["range"].items().size() == 2;
  const auto ranges = bare ? std::vector{table["range"]} : table["range"].items(count);
  const auto compact = [](std::string label) {
    std::erase(label, ' ');
    return label;
  };
  for (std::size_t i = 0; i < count; ++i) {
    const auto found = std::ranges::find(labels, compact(variables[i].text()), compact);
    if (found == labels.end()) {
      variables[i].refuse("must be a scalar of the posterior; the nearest is {}",
                          nearest_word(variables[i].text(), labels));
    }
    histogram.values.push_back(static_cast<int>(found - labels.begin()));
    histogram.bins.axes[i] = read_axis(bins[i], ranges[i]);
  }
  return histogram;
}

void read_histograms(const Setting& list, SampleSettings& settings) {
  if (!list.given()) return;
  if (list.items().size() > max_histograms)
    list.refuse("there may be at most {} histograms", max_histograms);
  const auto labels = settings.model.tracked_labels();
  for (const Setting& table : list.items()) {
    HistogramSettings histogram = read_histogram(table, labels);
    histogram.bins.offset = settings.total_bins();
    if (1.0 * histogram.bins.axes[0].bins * std::max(1, histogram.bins.axes[1].bins) >
        max_bins - histogram.bins.offset) {
      table["bins"].refuse("all histograms together may have {} bins", max_bins);
    }
    if (std::ranges::count(settings.histograms, histogram.name, &HistogramSettings::name) > 0)
      table["name"].refuse("is used twice");
    settings.histograms.push_back(std::move(histogram));
  }
}

}  // namespace

SampleSettings::SampleSettings(const Setting& config)
    : seed(read_seed(config)), model(config["model"]) {
  const Setting sampler = config["sampler"];
  sampler.keys({"method", "chains", "warmup", "burn_in", "draws", "thin", "precision",
                "proposal_sigma", "initial", "store_chains", "continue_from", "superchains",
                "target_acceptance", "max_leapfrogs", "threads_per_chain"});
  model.layout.has_gradient =
      sampler["method"].otherwise("hmc").choice({"hmc", "metropolis"}) == "hmc";
  single = sampler["precision"].otherwise("float64").choice({"float64", "float32"}) == "float32";

  const int dimension = model.layout.dimension;
  tuning = {
      {.step_size = hamiltonian() ? 0.1 : 2.38 / std::sqrt(dimension), .trajectory_length = 1},
      diagonal_factor(std::vector(dimension, 1.0))};
  read_chains(sampler, *this);
  if (hamiltonian()) {
    if (sampler["proposal_sigma"].given())
      sampler["proposal_sigma"].refuse("needs method = \"metropolis\"");
    tuning.stride.max_leapfrogs =
        static_cast<int>(sampler["max_leapfrogs"].otherwise(256).integer(1, 1 << 16));
  } else if (sampler["proposal_sigma"].given()) {
    tuning = {{.step_size = 1}, diagonal_factor(read_sigmas(sampler["proposal_sigma"], dimension))};
    dense_metric = false;
  }
  read_lengths(sampler, *this);
  rows = shareable_rows(model);
  team = read_team(sampler["threads_per_chain"], *this);
  read_histograms(config["histogram"], *this);

  const std::vector<std::string> groups{"posterior", "sample_stats", "log_likelihood",
                                        "posterior_predictive"};
  std::ranges::copy_if(groups, std::back_inserter(kept), [&](const std::string& group) {
    return keeps_array(config, group, groups) && stored_chains > 0;
  });
}

int SampleSettings::total_bins() const {
  return histograms.empty() ? 0 : histograms.back().bins.offset + histograms.back().size();
}

}  // namespace kiln::mc
