#include "host/io/table_layout.hpp"

#include <algorithm>
#include <cctype>
#include <span>

#include "host/core/error.hpp"
#include "host/core/text.hpp"

namespace kiln {
namespace {

using Cells = std::vector<std::string_view>;

constexpr auto none = std::string_view::npos;

bool is_number(std::string_view cell) { return parse_number(cell).has_value(); }

std::int64_t count_numbers(const Cells& cells) { return std::ranges::count_if(cells, is_number); }

/// A row too may begin with '#': its label may be "#2", and a spreadsheet's errors are like "#N/A".
bool is_comment(const TextLine& line, char delimiter) {
  const std::string_view text = trim(line.text);
  if (!text.starts_with('#')) return false;
  if (text.size() == 1 || text[1] == ' ' || text[1] == '\t') return true;
  const Cells cells = split_cells(text, delimiter);
  const bool prose = delimiter == ' ' && 2 * count_numbers(cells) < std::ssize(cells);
  return !meant_as_number(cells[0]) && std::isdigit(static_cast<unsigned char>(text[1])) == 0 &&
         (count_numbers(cells) == 0 || prose);
}

/// The delimiter that yields the most numbers in the last lines. Ties go to the earlier one, so
/// "1,5;2,5" is two numbers and not "1", "5;2" and "5".
char choose_delimiter(std::span<const TextLine> lines) {
  constexpr std::size_t lines_tried = 100;
  const auto tried = lines.last(std::min(lines.size(), lines_tried));
  return std::ranges::max({'\t', ';', ',', ' '}, {}, [&](char delimiter) {
    std::int64_t numbers = 0;
    for (const TextLine& line : tried) {
      // Blanks are a delimiter only where no other one divides the line.
      const bool divided = delimiter == ' ' && line.text.find(';') != none;
      if (!is_comment(line, delimiter) && !divided) {
        numbers += count_numbers(split_cells(line.text, delimiter));
      }
    }
    return numbers;
  });
}

bool names_all(const std::vector<std::string>& headings, const std::vector<Column>& columns) {
  return std::ranges::all_of(columns, [&](const Column& column) {
    return std::ranges::any_of(
        headings, [&](const std::string& heading) { return column.doubt(heading).has_value(); });
  });
}

}  // namespace

std::optional<int> Column::doubt(std::string_view heading) const {
  if (axis) {
    const auto direction = direction_of(heading);
    return direction && direction->axis == *axis ? std::optional(direction->doubt) : std::nullopt;
  }
  if (heading == name) return 0;
  const std::string text = lower_case(heading);
  if (text == lower_case(name)) return 1;
  if (text.substr(0, text.find_first_of(" ([/_")) == lower_case(name)) return 2;
  return std::nullopt;
}

TableLayout::TableLayout(std::string_view text, std::string name, const TableFormat& format,
                         const std::vector<Column>& columns)
    : name_(std::move(name)) {
  constexpr std::int64_t lines_of_title = 1000;
  if (std::max(std::ranges::count(text, '\n'), std::ranges::count(text, '\r')) >
      max_table_rows + lines_of_title) {
    refuse("{}: a text table may have at most {} rows", name_, max_table_rows);
  }
  const auto lines = [&] { return split_lines(text, format.skip_rows.value_or(0)); };
  auto all = lines();
  delimiter_ = format.delimiter.value_or(choose_delimiter(all));
  // With decimal commas given, a comma cannot also be the delimiter unless that is given too.
  if (!format.delimiter && format.decimal == ',' && delimiter_ == ',' && text.find('"') == none) {
    delimiter_ = ' ';
  }
  divide(std::move(all), columns);
  if (!format.delimiter && !format.decimal && has_decimal_commas(columns)) {
    delimiter_ = '\t';
    divide(lines(), columns);
  }
}

Cells TableLayout::cells(const TextLine& line) const { return split_cells(line.text, delimiter_); }

void TableLayout::refuse_at(std::int64_t line, const std::string& reason) const {
  refuse("{}:{}: {}. If the table is misread, set delimiter, decimal or skip_rows", name_, line,
         reason);
}

std::optional<std::size_t> TableLayout::find(const Column& column) const {
  std::vector<std::pair<int, std::size_t>> matches;
  for (std::size_t i = 0; i < headings_.size(); ++i) {
    if (const auto doubt = column.doubt(headings_[i])) matches.emplace_back(*doubt, i);
  }
  std::ranges::sort(matches);
  if (matches.empty() || (matches.size() > 1 && matches[0].first == matches[1].first)) return {};
  return matches[0].second;
}

/// The rows start at the first line that is mostly numbers, or was meant to be, so that a typing
/// slip is an error and does not turn a row into a title.
std::size_t TableLayout::first_row(const std::vector<TextLine>& lines) const {
  const auto last = std::find_if(lines.rbegin(), lines.rend(), [&](const TextLine& line) {
    return !is_comment(line, delimiter_) && count_numbers(cells(line)) > 0;
  });
  if (lines.empty()) refuse("{} holds no rows of numbers", name_);
  if (last == lines.rend()) {
    refuse("{} holds no rows of plain numbers: line {} is \"{:.60}\"", name_, lines.back().number,
           lines.back().text);
  }
  const std::int64_t usual = count_numbers(cells(*last));
  const std::size_t width = cells(*last).size();
  const auto is_row = [&](const TextLine& line) {
    const Cells row = cells(line);
    if (row.empty() || is_comment(line, delimiter_)) return false;
    const std::int64_t numbers = std::ranges::count_if(row, meant_as_number);
    if (row.size() == width) return 2 * numbers > usual || meant_as_number(row[0]);
    if (is_number(row[0])) return 2 * numbers > usual || numbers == std::ssize(row);
    // "dt = 0.004" is a title, and "Well 7 10 20 30" a row whose label has a blank.
    return count_numbers(row) >= std::max<std::int64_t>(usual, 2) &&
           line.text.find_first_of("=:") == none;
  };
  return std::find_if(lines.begin(), std::prev(last.base()), is_row) - lines.begin();
}

std::vector<std::string> TableLayout::as_headings(TextLine line, std::size_t width) const {
  const auto split = [&] {
    std::vector<std::string> headings;
    for (const std::string_view cell : cells(line)) {
      const bool bracketed = cell.starts_with('(') || cell.starts_with('[');
      if (delimiter_ == ' ' && bracketed && !headings.empty() && !is_unit(headings[0])) {
        headings.back() += fmt::format(" {}", cell);
      } else {
        headings.emplace_back(cell);
      }
    }
    return headings;
  };
  auto headings = split();
  if (headings.empty() || !headings[0].starts_with('#')) return headings;
  // A '#' by itself heads a column of labels, if the rows have one. Else it opens a comment.
  if (headings[0] != "#") {
    headings[0] = trim(std::string_view(headings[0]).substr(1));
  } else if (headings.size() != width) {
    headings.erase(headings.begin());
  }
  return headings;
}

void TableLayout::divide(std::vector<TextLine> lines, const std::vector<Column>& columns) {
  std::size_t first = first_row(lines);
  const std::size_t width = cells(lines[first]).size();
  headings_ = first > 0 ? as_headings(lines[first - 1], width) : std::vector<std::string>{};

  // Units, a ruler or comments may stand between the header and the rows. All else there is a row.
  for (std::size_t at = first; at-- > 0 && !names_all(headings_, columns);) {
    const auto headings = as_headings(lines[at], width);
    if (headings.size() != width || !names_all(headings, columns)) continue;
    headings_ = headings;
    while (++at < first) {
      const auto below = as_headings(lines[at], width);
      if (below.size() <= width && std::ranges::any_of(below, is_unit)) {
        for (std::size_t i = 0; i < below.size(); ++i) headings_[i] += " (" + below[i] + ")";
      } else if (!is_comment(lines[at], delimiter_) && !words_of(lines[at].text).empty()) {
        first = at;
      }
    }
    break;
  }

  header_line_ = first > 0 ? lines[first - 1].number : 0;
  lines.erase(lines.begin(), lines.begin() + static_cast<std::ptrdiff_t>(first));
  comment_lines_.clear();
  std::erase_if(lines, [&](const TextLine& line) {
    if (is_comment(line, delimiter_)) comment_lines_.push_back(line.number);
    return !comment_lines_.empty() && comment_lines_.back() == line.number;
  });
  rows_ = std::move(lines);
}

/// Whether what was split at commas is one column of numbers such as "0,5". It may as well be two
/// columns of whole numbers, unless a row rules that out.
bool TableLayout::has_decimal_commas(const std::vector<Column>& columns) const {
  const auto text = [](const TextLine& row) { return trim(row.text); };
  const auto has_comma = [](std::string_view row) { return row.find(',') != none; };
  if (delimiter_ != ',' || columns.size() != 1 || !std::ranges::all_of(rows_, is_number, text) ||
      std::ranges::none_of(rows_, has_comma, text)) {
    return false;
  }
  const auto negative_fraction = [](std::string_view row) { return row.starts_with("-0,"); };
  if (std::ranges::any_of(rows_, negative_fraction, text)) return true;
  if (headings_.size() > 1) return false;
  if (names_all(headings_, columns) || !std::ranges::all_of(rows_, has_comma, text)) return true;
  refuse(
      "{}:{}: \"{:.60}\" may be one number or two. Set decimal = \",\" if it is one, or else add a "
      "header that names the column {}",
      name_, rows_[0].number, text(rows_[0]), columns[0].name);
}

}  // namespace kiln
