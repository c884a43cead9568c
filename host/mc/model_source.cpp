#include "host/mc/model_source.hpp"

#include <algorithm>

#include "host/mc/rewrite.hpp"

namespace kiln::mc {
namespace {

constexpr const char* library =
#include "mc_library"
    ;
constexpr const char* cpu_entries =
#include "mc_cpu_entries"
    ;
constexpr const char* gpu_entries =
#include "mc_gpu_entries"
    ;

constexpr const char* constants_form = R"(#define KILN_LANES {lanes}
#define KILN_SHORT_STEPS {short_steps}
namespace kiln::mc {{
using Scalar = {scalar};
constexpr int team = {team};
constexpr bool shares_rows = {shares_rows};
constexpr int dimension = {dimension};
constexpr int parameter_count = {parameters};
constexpr int tracked_count = {tracked};
constexpr int value_count = {values};
constexpr bool has_gradient = {gradient};
constexpr bool dense_metric = {dense};
}}
)";

constexpr const char* model_form = R"(#line 1 "model.hpp"
#undef INFINITY
#undef NAN
#undef M_PI
#define INFINITY ::kiln::mc::infinity()
#define NAN ::kiln::mc::not_a_number()
#define M_PI ::kiln::mc::half_turn

namespace kiln::user {{
using namespace mc::library;
namespace std = mc::library;

template <class real, bool kiln_exact, bool kiln_checked>
struct Code : mc::Scope<kiln_exact, kiln_checked> {{
  using kiln_raw = typename mc::Choice<kiln_exact, double, mc::Reals>::Type;
  template <int kiln_rank>
  using kiln_array = mc::Array<const typename mc::Choice<kiln_exact, double, mc::Scalar>::Type*, kiln_rank, kiln_checked>;
{data}
{functions}
#line 100 "model.hpp"
  KILN_FORMULA real kiln_log_density(mc::Parameters<real, kiln_raw> kiln_x) {{
{parameters}    {{
{density} }} }}
#line 200 "model.hpp"
  KILN_FORMULA void kiln_generate(mc::Parameters<real, kiln_raw> kiln_x, double* kiln_derived, mc::Variates kiln_random) {{
{parameters}{derived}{variates}    {{
{generated} }} }}
#line 300 "model.hpp"
}};
}}

namespace kiln::mc {{
struct Model {{
  using Real = {real};
  using Sampler = {sampler};
  template <class T, bool Exact, bool Checked>
  using Code = user::Code<T, Exact, Checked>;

  struct Bounds {{
    double at[{bound_count} + 1];
    KILN_FORMULA explicit Bounds(const Input* inputs) {{
      KILN_EACH(i, {bound_count}) at[i] = inputs[{first_bound} + i].value;
    }}
    KILN_FORMULA void each_transform(const auto& visit) const {{
{transforms}    }}
  }};
  KILN_FORMULA static void each_variable(const auto& visit) {{ {variables} }}
  KILN_FORMULA static void each_histogram(const auto& visit) {{ {histograms} }}
}};
}}
)";

/// Those that have a function in Variates.
constexpr std::array distributions{"std_normal",     "normal",
                                   "lognormal",      "cauchy",
                                   "student_t",      "double_exponential",
                                   "logistic",       "uniform",
                                   "exponential",    "gamma",
                                   "inv_gamma",      "chi_square",
                                   "weibull",        "beta",
                                   "bernoulli",      "bernoulli_logit",
                                   "binomial",       "binomial_logit",
                                   "poisson",        "poisson_log",
                                   "neg_binomial_2", "neg_binomial_2_log",
                                   "categorical"};

double share_rows(const Model& model, Tokens& density) {
  return share_row_sums(density, Tokens(model.code[Model::functions].text),
                        [&](std::string_view name, bool scalars) {
                          const Datum* datum = model.find_datum(name);
                          if (datum == nullptr) return 0.0;
                          if (!datum->shape.empty()) return static_cast<double>(datum->shape[0]);
                          return scalars ? datum->values[0] : 0.0;
                        });
}

std::string rewrite(const Model& model, Model::Piece piece, bool gradient, int team) {
  Tokens code(model.code[piece].text);
  admit_data_as_integers(code);
  if (gradient && piece != Model::generated) {
    settle_expressions(code, helper_names(Tokens(model.code[Model::functions].text)));
  }
  if (piece == Model::functions) make_constants_static(code);
  if (piece == Model::density && team > 1) share_rows(model, code);
  return fmt::format("#line {} \"{}\"\n{}\n", (piece + 1) * piece_lines + 1, model_file,
                     code.text());
}

std::string declare_data(const Model& model) {
  std::string text;
  for (int i = 0; const Datum& datum : model.data) {
    if (datum.fixed) {
      text += fmt::format("  static constexpr double {} = {};\n", datum.name, datum.values[0]);
    } else if (datum.shape.empty()) {
      text += fmt::format("  const double {} = this->kiln_inputs[{}].value;\n", datum.name, i);
    } else {
      text += fmt::format("  const kiln_array<{0}> {1} = this->template kiln_data<{0}>({2});\n",
                          datum.shape.size(), datum.name, i);
    }
    ++i;
  }
  return text;
}

std::string declare_variables(const Model& model, bool derived) {
  std::string text;
  for (int i = 0; i < std::ssize(model.variables); ++i) {
    if ((i >= model.parameter_variables) != derived) continue;
    const Variable& variable = model.variables[i];
    const char* source = derived ? "kiln_derived" : "kiln_x";
    const int first = variable.first - (derived ? model.layout.parameters : 0);
    if (variable.shape.empty()) {
      text += fmt::format("    {} {} = {}[{}];\n", derived ? "double&" : "const auto",
                          variable.name, source, first);
    } else {
      const std::string columns =
          variable.shape.size() > 1 ? fmt::format(", {}", variable.shape[1]) : "";
      text +=
          fmt::format("    const auto {} = this->kiln_view({} + {}, {}, {}{});\n", variable.name,
                      source, first, std::ssize(model.data) + i, variable.shape[0], columns);
    }
  }
  return text;
}

std::string declare_variates(const Model& model) {
  const Tokens code(model.code[Model::generated].text);
  std::string text;
  for (const std::string distribution : distributions) {
    if (!code.names().contains(distribution + "_rng")) continue;
    text += fmt::format(
        "    const auto {0}_rng = [&](const auto&... x) {{ return kiln_random.{0}_rng(x...); }};\n",
        distribution);
  }
  return text;
}

/// Each parameter has two inputs for its bounds, after those of the data.
std::string transform_of(const Variable& variable, int bounds) {
  const int length = variable.vector_length();
  if (variable.type == "simplex") return fmt::format("Simplex<{}>{{}}", length);
  const int count = variable.type == "ordered" ? 1 : length;
  std::string type = fmt::format("Unbounded<{}>", count);
  std::string fields;
  if (variable.lower && variable.upper) {
    type = fmt::format("Between<{}>", count);
    fields = fmt::format("at[{}], at[{}]", bounds, bounds + 1);
  } else if (variable.lower || variable.upper) {
    type = fmt::format("OneSided<{}>", count);
    fields =
        variable.lower ? fmt::format("at[{}], 1", bounds) : fmt::format("at[{}], -1", bounds + 1);
  }
  if (variable.type == "ordered")
    return fmt::format("Ordered<{}, {}>{{{{{}}}}}", length, type, fields);
  return fmt::format("{}{{{}}}", type, fields);
}

std::string list_transforms(const Model& model) {
  std::string text;
  for (int i = 0; i < model.parameter_variables; ++i) {
    const Variable& variable = model.variables[i];
    text += fmt::format("      KILN_EACH(i, {}) visit({}, {} + i * {}, {} + i * {});\n",
                        variable.vectors(), transform_of(variable, 2 * i), variable.first_free,
                        variable.free_length(), variable.first, variable.vector_length());
  }
  return text;
}

}  // namespace

double shareable_rows(const Model& model) {
  Tokens density(model.code[Model::density].text);
  return share_rows(model, density);
}

std::string model_source(const SampleSettings& settings, const Variant& variant) {
  using fmt::arg;
  const Model& model = settings.model;
  const bool gradient = settings.hamiltonian() && !variant.plain;
  std::string variables;
  for (const Variable& variable : model.variables)
    variables += fmt::format("visit({}, {}); ", variable.first, variable.size());
  std::string histograms;
  for (int i = 0; const HistogramSettings& histogram : settings.histograms) {
    histograms += fmt::format("visit({}, {}, {}); ", i++, histogram.values[0],
                              histogram.values.size() > 1 ? histogram.values[1] : -1);
  }
  const auto piece = [&](Model::Piece which) {
    return rewrite(model, which, gradient, variant.team);
  };
  const char* number = variant.plain ? "double" : "Value";
  return fmt::format(fmt::runtime(constants_form), arg("lanes", variant.lanes),
                     arg("short_steps", settings.short_steps()),
                     arg("scalar", settings.single ? "float" : "double"), arg("team", variant.team),
                     arg("shares_rows", settings.rows > 0),
                     arg("dimension", model.layout.dimension),
                     arg("parameters", model.layout.parameters),
                     arg("tracked", model.layout.tracked), arg("values", model.layout.values),
                     arg("gradient", gradient), arg("dense", settings.dense_metric)) +
         library +
         fmt::format(
             fmt::runtime(model_form), arg("data", declare_data(model)),
             arg("functions", piece(Model::functions)),
             arg("parameters", declare_variables(model, false)),
             arg("density", piece(Model::density)), arg("derived", declare_variables(model, true)),
             arg("variates", declare_variates(model)), arg("generated", piece(Model::generated)),
             arg("real", gradient ? "Dual" : number),
             arg("sampler", gradient ? "Hamiltonian" : "Metropolis"),
             arg("bound_count", 2 * model.parameter_variables),
             arg("first_bound", model.data.size()), arg("transforms", list_transforms(model)),
             arg("variables", variables), arg("histograms", histograms)) +
         (variant.gpu ? gpu_entries : cpu_entries);
}

}  // namespace kiln::mc
