// Starts that the user gives: as values of the parameters, or as an earlier run's last state.

#include <cmath>
#include <numeric>

#include "host/core/error.hpp"
#include "host/core/text.hpp"
#include "host/io/hdf5.hpp"
#include "host/mc/sample_settings.hpp"

namespace kiln::mc {
namespace {

double unbound(const Variable& variable, double x) {
  if (!variable.lower && !variable.upper) return x;
  return (variable.lower ? std::log(x - *variable.lower) : 0) -
         (variable.upper ? std::log(*variable.upper - x) : 0);
}

/// The inverse of the transforms in mc_transforms.hpp, for one vector. Returns whether x is
/// strictly inside the constraint.
bool unconstrain(const Variable& variable, std::span<const double> x, std::span<double> free) {
  for (std::size_t i = 0; i < free.size(); ++i) {
    if (variable.type == "simplex") {
      free[i] = std::log(x[i]) - std::log(x.back());
    } else {
      free[i] =
          variable.type == "ordered" && i > 0 ? std::log(x[i] - x[i - 1]) : unbound(variable, x[i]);
    }
  }
  const bool sums_up =
      variable.type != "simplex" || std::abs(std::reduce(x.begin(), x.end()) - 1) < 1e-6;
  return sums_up && std::ranges::all_of(free, [](double u) { return std::isfinite(u); });
}

struct GivenStart {
  Setting setting;
  const Variable& variable;
  Datum datum;
  bool one_each;

  void place(std::int64_t row, std::span<double> position) const {
    const int length = variable.vector_length();
    const std::vector copies(length, datum.values[0]);
    for (int vector = 0; vector < variable.vectors(); ++vector) {
      const auto x =
          datum.shape.empty()
              ? std::span(copies)
              : std::span(datum.values)
                    .subspan((one_each ? row * variable.size() : 0) + vector * length, length);
      const auto free = position.subspan(variable.first_free + vector * variable.free_length(),
                                         variable.free_length());
      if (unconstrain(variable, x, free)) continue;
      setting.refuse("{}must be strictly inside the bounds and the type of {}",
                     one_each ? fmt::format("the start of chain {} ", row) : "", variable.name);
    }
  }
};

}  // namespace

Starts read_initial(const Setting& initial, const Model& model, std::int64_t chains) {
  Starts starts{.key = initial.given() ? initial.key() : ""};
  const auto parameters = std::span(model.variables).first(model.parameter_variables);
  std::vector<std::string> names(parameters.size());
  std::ranges::transform(parameters, names.begin(), &Variable::name);
  initial.keys(names);

  std::vector<GivenStart> given;
  for (const Variable& variable : parameters) {
    const Setting setting = initial[variable.name];
    if (!setting.given()) continue;
    Datum datum = read_datum(setting);
    Shape for_each = variable.shape;
    for_each.insert(for_each.begin(), chains);
    const bool one_each = datum.shape == for_each;
    if (!one_each && !datum.shape.empty() && datum.shape != variable.shape) {
      setting.refuse("its shape is {}, but must be that of {}, or {} for a start in each chain",
                     format_shape(datum.shape), variable.name, format_shape(for_each));
    }
    starts.one_each = starts.one_each || one_each;
    given.push_back({setting, variable, std::move(datum), one_each});
  }
  const std::int64_t rows = starts.one_each ? chains : 1;
  const int dimension = model.layout.dimension;
  starts.positions.assign(rows * dimension, std::nan(""));
  for (const GivenStart& start : given) {
    for (std::int64_t row = 0; row < rows; ++row)
      start.place(row, std::span(starts.positions).subspan(row * dimension));
  }
  return starts;
}

void read_earlier_run(const Setting& file, SampleSettings& settings) {
  const auto result = hdf5::File::open(file.input_file());
  if (!result.contains("/chains/position") || result.contains("/shard")) {
    file.refuse("must be a whole result of kiln-mc with task = \"sample\"");
  }
  auto names = settings.model.tracked_labels();
  names.resize(settings.model.layout.parameters);
  const hdf5::Dataset positions = result.dataset("/chains/position");
  auto earlier_names = result.dataset("/summary/name").read_text();
  earlier_names.resize(std::min(earlier_names.size(), names.size()));
  const int dimension = settings.model.layout.dimension;
  if (earlier_names != names || positions.shape().at(1) != dimension)
    file.refuse("that run has other parameters");
  if (result.contains("/tuning/trajectory_length") != settings.hamiltonian())
    file.refuse("that run used another sampler.method");

  settings.chains = positions.shape()[0];
  settings.starts = {positions.read<double>(), file.key(), true};
  settings.first_step = result.dataset("/tuning/steps_taken").read<std::int64_t>().at(0);
  settings.tuning.stride.step_size = result.dataset("/tuning/step_size").read<double>().at(0);
  if (settings.hamiltonian()) {
    settings.tuning.stride.refinement = result.dataset("/tuning/refinement").read<int>().at(0);
    settings.tuning.stride.trajectory_length =
        result.dataset("/tuning/trajectory_length").read<double>().at(0);
  }
  const auto factor = result.dataset("/tuning/factor").read<double>();
  settings.tuning.factor.clear();
  for (int row = 0; row < dimension; ++row) {
    std::ranges::copy(std::span(factor).subspan(row * dimension, row + 1),
                      std::back_inserter(settings.tuning.factor));
  }
}

}  // namespace kiln::mc
