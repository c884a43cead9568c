#include "host/mc/model.hpp"

#include <cmath>

#include "host/core/error.hpp"
#include "host/core/text.hpp"
#include "host/mc/rewrite.hpp"
#include "host/mc/slips.hpp"

namespace kiln::mc {
namespace {

constexpr int max_parameters = 512;
constexpr int max_tracked = 4096;
constexpr int max_derived = 1'000'000;
constexpr std::size_t max_code_bytes = 90'000;

CodeText read_code(const Setting& setting, bool from_file) {
  CodeText code{setting.key()};
  if (!setting.given()) return code;
  if (from_file) {
    const Path path = setting.input_file();
    code.text = read_text(path);
    code.locate = [path](int line) { return fmt::format("{}:{}: ", path.string(), line); };
  } else {
    code.text = setting.text();
    code.locate = [setting](int line) { return setting.locate_line(line); };
  }
  std::erase(code.text, '\r');
  if (code.text.size() > max_code_bytes)
    setting.refuse("may be at most {} bytes long", max_code_bytes);
  if (const auto line = Tokens(code.text).unmatched_line()) {
    refuse("{}", code.blame(*line, "a bracket here has no partner"));
  }
  return code;
}

std::vector<Setting> list_or_single(const Setting& setting) {
  if (!setting.given()) return {};
  return setting.is_list() ? setting.items() : std::vector{setting};
}

/// Reads the declarations, whose numbers may be the names of data values.
class Declarations {
 public:
  explicit Declarations(Model& model) : model_(model) {}

  void add_parameter(const Setting& item) {
    item.keys({"name", "size", "type", "lower", "upper"});
    Variable variable = declare(item, max_parameters);
    variable.type = item["type"].otherwise("real").choice({"real", "ordered", "simplex"});
    if (variable.type != "real" && (variable.shape.empty() || variable.shape.back() < 2)) {
      item["size"].refuse("must be at least 2 for type = \"{}\"", variable.type);
    }
    if (item["lower"].given()) variable.lower = number(item["lower"]);
    if (item["upper"].given()) variable.upper = number(item["upper"]);
    if (variable.lower == -HUGE_VAL) variable.lower.reset();
    if (variable.upper == HUGE_VAL) variable.upper.reset();
    if (variable.lower && variable.type == "simplex")
      item["lower"].refuse("a simplex takes no bounds");
    if (variable.upper && variable.type != "real")
      item["upper"].refuse("type = \"{}\" takes no upper bound", variable.type);
    if (variable.lower.value_or(-HUGE_VAL) >= variable.upper.value_or(HUGE_VAL))
      item["upper"].refuse("must be above lower");
    Layout& layout = model_.layout;
    variable.first_free = layout.dimension;
    layout.dimension += variable.vectors() * variable.free_length();
    layout.parameters += variable.size();
    if (layout.parameters > max_parameters)
      item.refuse("a model may have at most {} parameters in all", max_parameters);
    model_.variables.push_back(variable);
  }

  void add_derived(const Setting& item) {
    item.keys({"name", "size", "group"});
    Variable variable = declare(item, max_derived);
    variable.group = item["group"]
                         .otherwise("posterior")
                         .choice({"posterior", "log_likelihood", "posterior_predictive"});
    model_.variables.push_back(variable);
  }

 private:
  Variable declare(const Setting& item, int most) {
    Variable variable{item["name"].text()};
    const std::string& name = variable.name;
    if (!is_identifier(name) || name.starts_with("kiln_") || name == "chain" || name == "draw") {
      item["name"].refuse("must be a name that C++ takes, and not chain or draw");
    }
    if (std::ranges::count(model_.variables, name, &Variable::name) > 0)
      item["name"].refuse("is declared twice");
    const auto lengths = list_or_single(item["size"]);
    if (lengths.size() > 2) item["size"].refuse("must be a length, or [rows, columns]");
    for (const Setting& length : lengths) {
      const double value = number(length, true);
      if (value < 1 || value > most || value != std::floor(value))
        length.refuse("must be a whole number from 1 to {}, but is {}", most, value);
      variable.shape.push_back(static_cast<std::int64_t>(value));
    }
    if (element_count(variable.shape) > most)
      item["size"].refuse("may make at most {} values", most);
    return variable;
  }

  double number(const Setting& setting, bool fixes = false) {
    if (!setting.is_text()) return setting.number();
    const auto datum = std::ranges::find(model_.data, setting.text(), &Datum::name);
    if (datum == model_.data.end() || !datum->shape.empty()) {
      setting.refuse("must be a number, or the name of one among the data and constants ({})",
                     model_.data_names.empty() ? "there are none" : join(model_.data_names, ", "));
    }
    datum->fixed = datum->fixed || fixes;
    return datum->values[0];
  }

  Model& model_;
};

/// The names that the code and the declarations use.
std::set<std::string> used_names(const Model& model, const std::vector<Setting>& declarations) {
  std::set<std::string> names;
  for (const CodeText& code : model.code) names.merge(std::set(Tokens(code.text).names()));
  for (const Setting& item : declarations) {
    for (const char* key : {"size", "lower", "upper"}) {
      for (const Setting& value : list_or_single(item[key])) {
        if (value.is_text()) names.insert(value.text());
      }
    }
  }
  return names;
}

void read_inputs(const Setting& table, const std::vector<Setting>& declarations, Model& model) {
  std::set<std::string> used = used_names(model, declarations);
  for (const Setting& item : declarations) used.erase(item["name"].text());
  for (const char* key : {"constants", "data"}) {
    const auto note = [&](const std::string& name) {
      if (!is_identifier(name)) return;
      const bool declared = std::ranges::any_of(
          declarations, [&](const Setting& item) { return item["name"].text() == name; });
      const bool repeated = std::ranges::count(model.data_names, name) > 0;
      if (declared || (repeated && (used.contains(name) || model.find_datum(name) != nullptr))) {
        table[key].refuse(
            "{} is also the name of {}", name,
            declared ? "a parameter or derived quantity" : "a constant or another column");
      }
      model.data_names.push_back(name);
    };
    std::ranges::move(read_data(table[key], {used, note}), std::back_inserter(model.data));
    for (const Datum& datum : model.data) used.erase(datum.name);
  }
  for (const CodeText& code : model.code) {
    const auto lengths = names_in_array_lengths(Tokens(code.text));
    for (Datum& datum : model.data)
      datum.fixed = datum.fixed || (datum.shape.empty() && lengths.contains(datum.name));
  }
}

}  // namespace

std::string CodeText::blame(int line, const std::string& complaint) const {
  const auto lines =
      static_cast<int>(std::ranges::count(trim(text), '\n') +
                       std::ranges::count(text.substr(0, text.find_first_not_of(" \t\n")), '\n')) +
      1;
  line = std::clamp(line, 1, lines);
  std::string_view rest = text;
  for (int skipped = 1; skipped < line; ++skipped) rest.remove_prefix(rest.find('\n') + 1);
  return fmt::format("{}{}, line {}: {}\n    {}", locate ? locate(line) : "", key, line, complaint,
                     trim(rest.substr(0, rest.find('\n'))));
}

std::string Variable::label(int element) const {
  if (shape.empty()) return name;
  if (shape.size() == 1) return fmt::format("{}[{}]", name, element);
  return fmt::format("{}[{}, {}]", name, element / shape[1], element % shape[1]);
}

Model::Model(const Setting& table) {
  table.keys({"parameters", "data", "constants", "log_density", "file", "functions", "generated",
              "derived"});
  const bool from_file = table["file"].given();
  if (from_file == table["log_density"].given())
    table["log_density"].refuse("give either this or model.file");
  code = {read_code(table[from_file ? "file" : "log_density"], from_file),
          read_code(table["functions"], false), read_code(table["generated"], false)};
  if (table["generated"].given() != table["derived"].given()) {
    table[table["derived"].given() ? "generated" : "derived"].refuse(
        "generated and derived go together");
  }

  std::vector<Setting> items = table["parameters"].items();
  if (items.empty()) table["parameters"].refuse("must list at least one parameter");
  parameter_variables = static_cast<int>(items.size());
  if (table["derived"].given())
    std::ranges::copy(table["derived"].items(), std::back_inserter(items));
  read_inputs(table, items, *this);
  Declarations declarations(*this);
  for (int i = 0; i < std::ssize(items); ++i) {
    i < parameter_variables ? declarations.add_parameter(items[i])
                            : declarations.add_derived(items[i]);
  }

  std::ranges::stable_partition(variables,
                                [](const Variable& v) { return v.group == "posterior"; });
  for (Variable& variable : variables) {
    variable.first = std::exchange(layout.values, layout.values + variable.size());
    if (variable.group == "posterior") layout.tracked = layout.values;
    if (layout.tracked > max_tracked || layout.values > max_derived) {
      table["derived"].refuse("the posterior group may hold {} values, and all groups {}",
                              max_tracked, max_derived);
    }
  }
  refuse_slips(*this);
}

const Datum* Model::find_datum(std::string_view name) const {
  const auto found = std::ranges::find(data, name, &Datum::name);
  return found == data.end() ? nullptr : &*found;
}

std::vector<std::string> Model::tracked_labels() const {
  std::vector<std::string> labels;
  for (const Variable& variable : variables) {
    for (int i = 0; i < variable.size() && variable.first < layout.tracked; ++i)
      labels.push_back(variable.label(i));
  }
  return labels;
}

}  // namespace kiln::mc
