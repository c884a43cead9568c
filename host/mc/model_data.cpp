#include "host/mc/model_data.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

#include "cuda/maths/mc_launch.hpp"
#include "host/core/error.hpp"
#include "host/core/machine.hpp"
#include "host/core/text.hpp"
#include "host/io/array.hpp"
#include "host/io/hdf5.hpp"
#include "host/io/table.hpp"

namespace kiln::mc {
namespace {

/// Models index with int.
constexpr double max_values = 2e9;

void check_size(const Setting& source, const Datum& datum) {
  if (datum.shape.size() > max_rank || unchecked_count(datum.shape) > max_values) {
    source.refuse("{} is {}, but an array may have at most {} axes and {:g} values", datum.name,
                  format_shape(datum.shape), max_rank, max_values);
  }
  require_memory("host", 3 * sizeof(double) * unchecked_count(datum.shape), available_memory());
}

void check_values(const Setting& source, const Datum& datum) {
  check_size(source, datum);
  const auto missing = std::ranges::find_if(datum.values, [](double x) { return std::isnan(x); });
  if (missing == datum.values.end()) return;
  source.refuse("element {} of {} is missing or not a number", missing - datum.values.begin(),
                datum.name);
}

/// Notes a list of that length, and returns whether the array is still rectangular.
bool fit_list(Datum& datum, std::size_t depth, std::int64_t length) {
  if (depth == datum.shape.size() && datum.values.empty() && depth <= max_rank)
    datum.shape.push_back(length);
  return depth < datum.shape.size() && datum.shape[depth] == length;
}

bool gather(const nlohmann::json& node, Datum& datum, std::size_t depth = 0) {
  if (node.is_array()) {
    return fit_list(datum, depth, std::ssize(node)) &&
           std::ranges::all_of(node,
                               [&](const auto& item) { return gather(item, datum, depth + 1); });
  }
  double value = node.is_number() ? node.get<double>() : std::nan("");
  if (node.is_boolean()) value = node.get<bool>() ? 1 : 0;
  // Stan writes infinities as text.
  if (node.is_string()) {
    const std::string word = lower_case(node.get<std::string>());
    if (word == "inf" || word == "infinity" || word == "+inf") value = HUGE_VAL;
    if (word == "-inf" || word == "-infinity") value = -HUGE_VAL;
  }
  datum.values.push_back(value);
  return depth == datum.shape.size();
}

void gather(const Setting& node, Datum& datum, std::size_t depth = 0) {
  const bool fits = node.is_list() ? fit_list(datum, depth, std::ssize(node.items()))
                                   : depth == datum.shape.size();
  if (!fits) node.refuse("the lists of an array must be equally long and equally deep");
  if (!node.is_list()) return datum.values.push_back(node.number());
  for (const Setting& item : node.items()) gather(item, datum, depth + 1);
}

std::vector<Datum> read_json(const Setting& source, const std::string& text, const Wanted& wanted) {
  nlohmann::json document;
  try {
    document = nlohmann::json::parse(text);
  } catch (const nlohmann::json::exception& error) {
    source.refuse("{}", error.what());
  }
  if (!document.is_object()) source.refuse("must hold one JSON object of names and values");
  std::vector<Datum> data;
  for (const auto& [name, node] : document.items()) {
    if (!wanted(name)) continue;
    if (!gather(node, data.emplace_back(Datum{name})))
      source.refuse("{} is not a rectangular array", name);
  }
  return data;
}

std::vector<Datum> read_hdf5(const Setting& source, const Path& path, const Wanted& wanted) {
  const auto file = hdf5::File::open(path);
  std::vector<Datum> data;
  for (const std::string& place : file.datasets()) {
    const hdf5::Dataset dataset = file.dataset(place);
    if (place.rfind('/') != 0 || !wanted(place.substr(1))) continue;
    if (!dataset.is_numeric() || dataset.has("scale_factor") || dataset.has("add_offset")) {
      source.refuse(
          "{0} does not hold plain numbers; for packed ones write data.{0} = {{ file = ..., "
          "dataset = ... }}",
          place.substr(1));
    }
    Datum& datum = data.emplace_back(Datum{place.substr(1), dataset.shape()});
    check_size(source, datum);
    datum.values = dataset.read<double>();
    if (dataset.has("_FillValue"))
      std::ranges::replace(datum.values, dataset.number("_FillValue"), std::nan(""));
    // MATLAB has only matrices, and stores them by columns.
    if (!dataset.has("MATLAB_class")) continue;
    std::erase(datum.shape, 1);
    if (datum.shape.size() > 1)
      source.refuse("MATLAB stores {} transposed; save it as .npy or JSON", datum.name);
  }
  return data;
}

/// "Sepal.Length (cm)" is Sepal_Length.
std::string name_of_column(std::string_view heading) {
  std::string name(trim(heading.substr(0, heading.find_first_of("(["))));
  std::ranges::replace_if(
      name, [](unsigned char c) { return c < 128 && std::isalnum(c) == 0; }, '_');
  return name;
}

std::vector<Datum> read_columns(const Setting& source, const Wanted& wanted) {
  std::vector<Datum> data;
  const auto [headings, values] = read_headed_table(source, [&](std::string_view heading) {
    return wanted.names.contains(name_of_column(heading));
  });
  for (const std::string& heading : headings) {
    if (const std::string name = name_of_column(heading); wanted(name)) data.push_back({name});
  }
  if (data.empty() && wanted.names.contains("N")) {
    std::vector<std::string> names(headings.size());
    std::ranges::transform(headings, names.begin(), name_of_column);
    source.refuse("the model uses none of its columns, which are {:.600}", join(names, ", "));
  }
  if (data.empty()) return data;
  const std::int64_t rows = std::ssize(values) / std::ssize(data);
  for (std::size_t i = 0; i < values.size(); ++i) data[i % data.size()].values.push_back(values[i]);
  for (Datum& column : data) column.shape = {rows};
  if (std::ranges::count(data, "N", &Datum::name) == 0 && wanted.names.contains("N")) {
    data.push_back({"N", {}, {static_cast<double>(rows)}});
  }
  return data;
}

std::vector<Datum> read_file(const Setting& source, const Wanted& wanted) {
  if (source.is_table()) source.keys({"file", "delimiter", "decimal", "skip_rows"});
  const Path path = file_setting(source).input_file();
  if (describes_itself(path)) {
    if (path.extension() == ".npy")
      source.refuse("an array needs a name: write data = {{ y = \"{}\" }}",
                    path.filename().string());
    return read_hdf5(source, path, wanted);
  }
  if (lower_case(path.extension().string()) == ".json")
    return read_json(source, read_text(path), wanted);
  return read_columns(source, wanted);
}

Datum read_array(const Setting& input) {
  if (input.is_table()) input.keys(table_keys({}));
  if (!describes_itself(file_setting(input).input_file()) &&
      !(input.is_table() && input["shape"].given())) {
    auto values = read_table(input, {input.key().substr(input.key().rfind('.') + 1)});
    return {input.key(), {std::ssize(values)}, std::move(values)};
  }
  const ArrayInput array(input);
  Datum datum{input.key(), array.shape()};
  check_size(input, datum);
  datum.values = in_row_order(array.read<double>(), datum.shape, array.strides());
  return datum;
}

}  // namespace

std::vector<double> in_row_order(std::span<const double> stored, const Shape& shape,
                                 const Shape& strides) {
  std::vector<double> values(stored.size());
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    std::int64_t place = 0;
    for (std::int64_t axis = std::ssize(shape) - 1, rest = i; axis >= 0; rest /= shape[axis--])
      place += rest % shape[axis] * strides[axis];
    values[i] = stored[place];
  }
  return values;
}

Datum read_datum(const Setting& value) {
  Datum datum{value.key()};
  if (value.is_text() || value.is_table()) {
    datum = read_array(value);
  } else {
    gather(value, datum);
  }
  check_values(value, datum);
  return datum;
}

std::vector<Datum> read_data(const Setting& source, const Wanted& wanted) {
  if (!source.given()) return {};
  std::vector<Datum> data;
  if (source.is_text() || source["file"].is_text()) {
    data = read_file(source, wanted);
    for (const Datum& datum : data) check_values(source, datum);
    return data;
  }
  for (const std::string& name : source.names()) {
    Datum datum = read_datum(source[name]);
    datum.name = name;
    if (wanted(name)) data.push_back(std::move(datum));
  }
  return data;
}

}  // namespace kiln::mc
