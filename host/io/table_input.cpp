// Tables as a config names them: text, or an array.

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/core/machine.hpp"
#include "host/core/text.hpp"
#include "host/io/array.hpp"
#include "host/io/heading.hpp"
#include "host/io/table.hpp"
#include "host/io/table_cells.hpp"

namespace kiln {
namespace {

TableFormat read_format(const Setting& input, std::size_t columns) {
  TableFormat format;
  if (!input.is_table()) return format;
  if (input["delimiter"].given()) {
    const std::string delimiter = input["delimiter"].text();
    if (delimiter.size() != 1)
      input["delimiter"].refuse("must be one character, such as \";\" or \"\\t\"");
    format.delimiter = delimiter[0];
  }
  if (input["decimal"].given()) format.decimal = input["decimal"].choice({".", ","})[0];
  if (input["skip_rows"].given()) format.skip_rows = input["skip_rows"].integer(0);
  if (input["columns"].given()) {
    for (const Setting& name : input["columns"].items(columns))
      format.columns.push_back(name.text());
  }
  return format;
}

std::vector<double> read_array_table(
    const Setting& input, std::int64_t columns,
    std::int64_t most_rows = std::numeric_limits<std::int64_t>::max()) {
  const ArrayInput array(input);
  const Shape& shape = array.shape();
  const std::int64_t count = element_count(shape);
  const bool one_line = shape.size() <= 2 && !shape.empty() && std::ranges::max(shape) == count;
  const bool fits = (shape.size() == 2 && shape[1] == columns) ||
                    (one_line && (columns == 1 || count == columns));
  if (!fits)
    input.refuse("the array's shape is {}, but must be rows x {}", format_shape(shape), columns);
  if (count / columns > most_rows) input.refuse("there may be at most {} rows", most_rows);
  require_memory("host", 2 * unchecked_count(shape) * sizeof(double), available_memory());
  const auto stored = array.read<double>();
  const Shape strides = one_line ? Shape{columns, 1} : array.strides();
  std::vector<double> values(count);
  for (std::int64_t i = 0; i < count; ++i) {
    values[i] = stored[i / columns * strides[0] + i % columns * strides[1]];
    if (!std::isfinite(values[i])) input.refuse("row {} holds {}", i / columns, values[i]);
  }
  return values;
}

/// The file's path if it is text, or nothing if it is an array.
std::optional<Path> text_file(const Setting& input) {
  constexpr std::uintmax_t largest_text = std::uintmax_t{1} << 30;
  Path path = file_setting(input).input_file();
  if (describes_itself(path) || (input.is_table() && input["shape"].given())) return std::nullopt;
  refuse_foreign_format(input, path);
  if (std::filesystem::file_size(path) > largest_text) {
    input.refuse("a text table may be at most 1 GiB; save it as .npy or HDF5");
  }
  return path;
}

}  // namespace

std::vector<std::string> table_keys(std::vector<std::string> own) {
  own.insert(own.begin(), {"columns", "delimiter", "decimal", "skip_rows", "convert"});
  return ArrayInput::keys(std::move(own));
}

std::vector<double> read_table(const Setting& input, const std::vector<std::string>& columns) {
  const auto path = text_file(input);
  if (!path) return read_array_table(input, std::ssize(columns));
  return parse_table(read_text(*path), path->string(), columns, read_format(input, columns.size()));
}

std::vector<double> read_position_table(const Setting& input) {
  const auto path = text_file(input);
  if (!path) return read_array_table(input, 3, max_table_rows);
  TableFormat format = read_format(input, 3);
  if (input.is_table() && input["convert"].given()) format.convert = input["convert"].flag();
  return parse_positions(read_text(*path), path->string(), format);
}

HeadedTable read_headed_table(const Setting& input, const HeadingFilter& wanted) {
  const auto path = text_file(input);
  if (!path) input.refuse("must be a text table with a header");
  return parse_headed_table(read_text(*path), path->string(), wanted, read_format(input, 0));
}

Series read_series(const Setting& input, const std::string& column) {
  if (const auto path = text_file(input)) {
    return parse_series(read_text(*path), path->string(), column, read_format(input, 1));
  }
  Series series{read_array_table(input, 1, max_table_rows)};
  for (ArrayAxis& axis : ArrayInput(input).axes()) {
    const auto unit = unit_of(axis.units, Quantity::time);
    if (!unit || axis.coordinates.size() != series.values.size()) continue;
    series.times = std::move(axis.coordinates);
    for (double& time : series.times) time *= unit->size;
  }
  return series;
}

std::vector<double> read_seconds(const Setting& input, const std::string& column) {
  if (const auto path = text_file(input)) {
    return parse_seconds(read_text(*path), path->string(), column, read_format(input, 1));
  }
  std::vector<double> values = read_array_table(input, 1);
  const std::string units = ArrayInput(input).units();
  if (units.empty()) return values;
  const auto unit = unit_of(units, Quantity::time);
  if (!unit)
    input.refuse("the array's units are \"{}\", and not a time such as s, ms or min", units);
  for (double& value : values) value *= unit->size;
  return values;
}

}  // namespace kiln
