#include "host/mc/sample_layout.hpp"

#include <algorithm>
#include <cmath>

namespace kiln::mc {
namespace {

bool keeps(const SampleSettings& settings, const std::string& group) {
  return std::ranges::count(settings.kept, group) > 0;
}

void lay_out_draws(const SampleSettings& settings, Plan& plan) {
  std::vector<std::string> tracked;
  for (const DrawArray& draws : draw_arrays(settings)) {
    const std::string group = Path(draws.path).parent_path();
    if (std::ranges::count(plan.axes, group + "/chain", &Axis::path) == 0) {
      plan.axes.push_back({group + "/chain", draws.chains});
      plan.axes.push_back({group + "/draw", divide_up(settings.draws, draws.stride)});
    }
    LabelledArray array{draws.path,
                        settings.single ? ElementType::float32 : ElementType::float64,
                        {group + "/chain", group + "/draw"}};
    if (draws.first > settings.model.layout.values) array.type = ElementType::int8;
    for (int axis = 0; const std::int64_t length : draws.shape) {
      array.axes.push_back(fmt::format("{}_dim_{}", draws.path, axis++));
      plan.axes.push_back({array.axes.back(), length});
    }
    plan.arrays.push_back(array);
    if (draws.first < settings.model.layout.tracked) tracked.push_back(draws.path);
  }
  plan.axes.push_back({"/tally/variable", tracked});
}

void lay_out_chains(const SampleSettings& settings, Plan& plan) {
  constexpr ElementType real = ElementType::float64;
  const std::int64_t dimension = settings.model.layout.dimension;
  const auto labels = settings.model.tracked_labels();
  plan.axes.insert(plan.axes.end(), {{"/summary/name", labels},
                                     {"/acceptance/chain", settings.chains},
                                     {"/chains/chain", settings.chains},
                                     {"/chains/name", labels},
                                     {"/chains/coordinate", dimension},
                                     {"/tuning/row", dimension},
                                     {"/tuning/column", dimension}});
  plan.arrays.insert(plan.arrays.end(),
                     {{"/acceptance/rate", real, {"/acceptance/chain"}},
                      {"/chains/mean", real, {"/chains/chain", "/chains/name"}},
                      {"/chains/sd", real, {"/chains/chain", "/chains/name"}},
                      {"/chains/position", real, {"/chains/chain", "/chains/coordinate"}},
                      {"/tuning/factor", real, {"/tuning/row", "/tuning/column"}},
                      {"/tuning/step_size", real},
                      {"/tuning/restarts", ElementType::int64},
                      {"/tuning/steps_taken", ElementType::int64}});
  if (settings.hamiltonian()) {
    plan.arrays.push_back({"/tuning/trajectory_length", real});
    plan.arrays.push_back({"/tuning/refinement", ElementType::int32});
    plan.arrays.push_back({"/chains/gradient", real, {"/chains/chain", "/chains/coordinate"}});
  }
  plan.arrays.push_back({"/chains/rounding", ElementType::float32, {"/chains/chain"}});
  plan.totals = {{"/acceptance/invalid", ElementType::uint64},
                 {"/acceptance/divergent", ElementType::uint64},
                 {"/tally/seconds", real}};
}

void lay_out_histogram(const HistogramSettings& histogram, const std::vector<std::string>& labels,
                       Plan& plan) {
  const std::string group = "/histogram/" + histogram.name;
  LabelledArray counts{group + "/counts", ElementType::uint64};
  std::vector<std::string> variables;
  for (int i = 0; const int value : histogram.values) {
    const HistogramAxis& axis = histogram.bins.axes[i];
    const auto places = [&](int count, double shift) {
      std::vector<double> values(count);
      for (int bin = 0; bin < count; ++bin)
        values[bin] = std::lerp(axis.low, axis.high, (bin + shift) / axis.bins);
      return values;
    };
    counts.axes.push_back(fmt::format("{}/centres_{}", group, i));
    plan.axes.push_back({counts.axes.back(), places(axis.bins, 0.5)});
    plan.axes.push_back({fmt::format("{}/edges_{}", group, i++), places(axis.bins + 1, 0)});
    variables.push_back(labels[value]);
  }
  plan.axes.push_back({group + "/variable", variables});
  plan.totals.push_back(counts);
  plan.totals.push_back({group + "/outside", ElementType::uint64});
}

}  // namespace

Subset diagnostic_subset(const SampleSettings& settings) {
  const bool stored = keeps(settings, "posterior");
  // Draws of each value. A run that stores none wants to be quick.
  const std::int64_t most =
      std::min(stored ? 1 << 22 : 1 << 18, (1 << 26) / settings.model.layout.tracked);
  const std::int64_t chains = std::min(stored ? settings.stored_chains : settings.chains,
                                       std::max<std::int64_t>(most / settings.draws, 16));
  return {chains, divide_up(settings.draws, most / chains)};
}

std::vector<DrawArray> draw_arrays(const SampleSettings& settings) {
  const Subset subset = diagnostic_subset(settings);
  std::vector<DrawArray> arrays;
  for (const Variable& variable : settings.model.variables) {
    if (keeps(settings, variable.group)) {
      arrays.push_back({"/" + variable.group + "/" + variable.name, variable.shape, variable.first,
                        settings.stored_chains});
    } else if (variable.group == "posterior") {
      arrays.push_back({"/tally/draws/" + variable.name, variable.shape, variable.first,
                        subset.chains, subset.stride});
    }
  }
  if (keeps(settings, "sample_stats")) {
    arrays.push_back(
        {"/sample_stats/lp", {}, settings.model.layout.values, settings.stored_chains});
    arrays.push_back(
        {"/sample_stats/diverging", {}, settings.model.layout.values + 1, settings.stored_chains});
  }
  return arrays;
}

void lay_out_result(const SampleSettings& settings, Plan& plan) {
  lay_out_draws(settings, plan);
  lay_out_chains(settings, plan);
  const auto labels = settings.model.tracked_labels();
  for (const HistogramSettings& histogram : settings.histograms)
    lay_out_histogram(histogram, labels, plan);
  const Subset subset = diagnostic_subset(settings);
  plan.attributes = {{"draws", settings.draws},
                     {"thin", settings.thin},
                     {"parameter_count", std::int64_t{settings.model.layout.parameters}},
                     {"superchain_size", settings.chains_per_start},
                     {"diagnostic_chains", subset.chains},
                     {"diagnostic_stride", subset.stride}};
}

}  // namespace kiln::mc
