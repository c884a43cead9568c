#include "host/io/table.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "host/core/error.hpp"
#include "host/core/text.hpp"
#include "host/io/array.hpp"
#include "host/io/table_cells.hpp"

namespace kiln {
namespace {

using Cells = std::vector<std::string_view>;

bool is_number(std::string_view cell) { return parse_number(cell).has_value(); }

std::int64_t count_numbers(const Cells& cells) { return std::ranges::count_if(cells, is_number); }

bool is_comment(const TextLine& line) { return trim(line.text).starts_with('#'); }

/// The delimiter that yields the most numbers in the last lines. Ties go to the earlier one, so
/// "1,5;2,5" is two numbers and not "1", "5;2" and "5".
char choose_delimiter(std::span<const TextLine> lines) {
  constexpr std::size_t lines_tried = 100;
  const auto tried = lines.last(std::min(lines.size(), lines_tried));
  return std::ranges::max({'\t', ';', ',', ' '}, {}, [&](char delimiter) {
    std::int64_t numbers = 0;
    for (const TextLine& line : tried) {
      const Cells cells = split_cells(line.text, delimiter);
      // Blanks are a delimiter only where no other one divides the line.
      const bool divided = delimiter == ' ' && line.text.find(';') != std::string_view::npos;
      if (!is_comment(line) && !divided) numbers += count_numbers(cells);
    }
    return numbers;
  });
}

/// "X (m)" and "x_m" name the column x.
bool names_column(std::string_view cell, const std::string& column) {
  const std::string name = lower_case(cell);
  return name == lower_case(column) ||
         name.substr(0, name.find_first_of(" ([/_")) == lower_case(column);
}

class TableParser {
 public:
  TableParser(std::string_view text, const std::string& name, const TableFormat& format)
      : name_(name), format_(format), lines_(split_lines(text, format.skip_rows.value_or(0))) {
    // With decimal commas given, a comma cannot also be the delimiter unless that is given too.
    delimiter_ = format.delimiter.value_or(choose_delimiter(lines_));
    if (!format.delimiter && format.decimal == ',' && delimiter_ == ',' &&
        text.find('"') == std::string_view::npos) {
      delimiter_ = ' ';
    }
    split_off_header();
  }

  std::vector<double> read(const std::vector<std::string>& columns) const {
    const std::size_t width = cells(lines_[0]).size();
    const auto picked = pick_columns(columns);
    std::vector<double> values;
    Marks marks;
    for (const TextLine& line : lines_) {
      const Cells row = cells(line);
      // Without a header, a row of another length means that the cells were split wrongly.
      if (row.size() <= std::ranges::max(picked) || row.size() > std::max(width, header_.size())) {
        refuse_at(line, fmt::format("it has {}, but the first row has {}",
                                    format_count(std::ssize(row), "cell"), width));
      }
      for (const std::size_t column : picked) {
        const auto value = parse_number(row[column]);
        if (!value || !std::isfinite(*value)) {
          refuse_at(line, fmt::format("\"{:.60}\" in column {} is not a finite number", row[column],
                                      column + 1));
        }
        note_mark(line, row[column], marks);
        values.push_back(*value);
      }
    }
    check_grouping(marks);
    return values;
  }

 private:
  /// What the numbers so far say of the decimal mark.
  struct Marks {
    char mark = 0;
    bool certain = false;
    const TextLine* line = nullptr;
    std::string_view example;
  };

  Cells cells(const TextLine& line) const { return split_cells(line.text, delimiter_); }

  [[noreturn]] void refuse_at(const TextLine& line, const std::string& reason) const {
    refuse("{}:{}: {}. If the table is misread, set delimiter, decimal or skip_rows", name_,
           line.number, reason);
  }

  /// Data starts at the first line that is mostly numbers, so that a typing slip in it is an
  /// error and does not turn it into a title. The line above is the header.
  void split_off_header() {
    const auto last = std::ranges::find_if_not(lines_.rbegin(), lines_.rend(), is_comment);
    const std::int64_t usual = last == lines_.rend() ? 0 : count_numbers(cells(*last));
    const auto first = std::ranges::find_if(lines_, [&](const TextLine& line) {
      const std::int64_t numbers = count_numbers(cells(line));
      return !is_comment(line) && numbers > 0 &&
             (2 * numbers > usual || numbers == std::ssize(cells(line))) &&
             (numbers >= usual || is_number(cells(line)[0]) ||
              cells(line).size() == cells(*last).size());
    });
    if (first == lines_.end()) refuse("{} holds no rows of numbers", name_);
    if (first != lines_.begin()) {
      TextLine header = *std::prev(first);
      if (is_comment(header)) header.text = trim(header.text).substr(1);
      header_ = cells(header);
    }
    lines_.erase(lines_.begin(), first);
    std::erase_if(lines_, is_comment);
  }

  std::vector<std::size_t> pick_columns(const std::vector<std::string>& columns) const {
    const Cells first = cells(lines_[0]);
    std::vector<std::size_t> named;
    for (const std::string& column : columns) {
      const auto matches = [&](std::string_view cell) { return names_column(cell, column); };
      const auto count = std::ranges::count_if(header_, matches);
      if (count == 1) named.push_back(std::ranges::find_if(header_, matches) - header_.begin());
    }
    if (named.size() == columns.size() && header_.size() >= first.size()) return named;

    std::vector<std::size_t> numeric;
    for (std::size_t column = 0; column < first.size(); ++column) {
      if (is_number(first[column])) numeric.push_back(column);
    }
    if (numeric.size() != columns.size()) {
      refuse_at(
          lines_[0],
          fmt::format("expected the columns {}, but found {} in \"{:.60}\" and no header with "
                      "those names (columns = [...] gives other names)",
                      join(columns, ", "), format_count(std::ssize(numeric), "number"),
                      lines_[0].text));
    }
    for (std::size_t i = 0; i < columns.size() && header_.size() == first.size(); ++i) {
      for (std::size_t other = 0; other < columns.size(); ++other) {
        if (other == i || !names_column(header_[numeric[i]], columns[other])) continue;
        refuse(
            "{}: the header has {} where {} is expected; name the columns for {} with columns = "
            "[...]",
            name_, header_[numeric[i]], columns[i], join(columns, ", "));
      }
    }
    return numeric;
  }

  void note_mark(const TextLine& line, std::string_view cell, Marks& marks) const {
    const auto at = cell.find_first_of(".,");
    if (at == std::string_view::npos) return;
    if (marks.mark == 0) marks = {format_.decimal.value_or(cell[at]), false, &line, cell};
    if (cell[at] != marks.mark) {
      refuse_at(line, fmt::format("\"{}\" does not have the table's decimal mark, '{}'; remove any "
                                  "thousands separators",
                                  cell, marks.mark));
    }
    marks.certain = marks.certain || !could_be_grouped(cell);
  }

  /// Semicolons go with decimal commas, and other delimiters with points. Where the mark is the
  /// other one and always has three digits after it, it may separate thousands.
  void check_grouping(const Marks& marks) const {
    const char usual = delimiter_ == ';' ? ',' : '.';
    if (marks.mark == 0 || marks.mark == usual || marks.certain || format_.decimal) return;
    refuse(
        "{}:{}: in \"{}\", '{}' may be the decimal mark or separate thousands. Set decimal = "
        "\"{}\", "
        "or remove the separators",
        name_, marks.line->number, marks.example, marks.mark, marks.mark);
  }

  const std::string& name_;
  const TableFormat& format_;
  std::vector<TextLine> lines_;
  char delimiter_;
  Cells header_;
};

TableFormat read_format(const Setting& input) {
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
  return format;
}

std::vector<double> read_array_table(const Setting& input, std::int64_t columns) {
  const ArrayInput array(input);
  const Shape& shape = array.shape();
  const std::int64_t count = element_count(shape);
  const bool one_line = shape.size() <= 2 && !shape.empty() && std::ranges::max(shape) == count;
  const bool fits = (shape.size() == 2 && shape[1] == columns) ||
                    (one_line && (columns == 1 || count == columns));
  if (!fits)
    input.refuse("the array's shape is {}, but must be rows x {}", format_shape(shape), columns);
  const auto stored = array.read<double>();
  const Shape strides = one_line ? Shape{columns, 1} : array.strides();
  std::vector<double> values(count);
  for (std::int64_t i = 0; i < count; ++i) {
    values[i] = stored[i / columns * strides[0] + i % columns * strides[1]];
    if (!std::isfinite(values[i])) input.refuse("row {} holds {}", i / columns, values[i]);
  }
  return values;
}

}  // namespace

std::vector<double> parse_table(std::string_view text, const std::string& name,
                                const std::vector<std::string>& columns,
                                const TableFormat& format) {
  return TableParser(text, name, format).read(columns);
}

std::vector<std::string> table_keys(std::vector<std::string> own) {
  own.insert(own.begin(), {"columns", "delimiter", "decimal", "skip_rows"});
  return ArrayInput::keys(std::move(own));
}

std::vector<double> read_table(const Setting& input, std::vector<std::string> columns) {
  constexpr std::uintmax_t largest_text = std::uintmax_t{1} << 30;
  const Path path = file_setting(input).input_file();
  if (describes_itself(path) || (input.is_table() && input["shape"].given())) {
    return read_array_table(input, std::ssize(columns));
  }
  if (std::filesystem::file_size(path) > largest_text) {
    input.refuse("a text table may be at most 1 GiB; save it as .npy or HDF5");
  }
  if (input.is_table() && input["columns"].given()) {
    std::ranges::transform(input["columns"].items(columns.size()), columns.begin(), &Setting::text);
  }
  return parse_table(read_text(path), path.string(), columns, read_format(input));
}

}  // namespace kiln
