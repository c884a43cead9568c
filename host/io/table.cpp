#include "host/io/table.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "host/core/error.hpp"
#include "host/core/text.hpp"
#include "host/io/table_layout.hpp"

namespace kiln {
namespace {

using Places = std::vector<std::size_t>;

/// Checks that the numbers agree on their decimal mark.
class DecimalMark {
 public:
  DecimalMark(const TableLayout& table, std::optional<char> given) : table_(table), given_(given) {}

  void note(const TextLine& line, std::string_view cell) {
    const auto at = cell.find_first_of(".,");
    if (at == std::string_view::npos) return;
    if (mark_ == 0) {
      mark_ = given_.value_or(cell[at]);
      example_ = {line.number, cell};
    }
    if (cell[at] != mark_) {
      table_.refuse_at(line.number, fmt::format("\"{}\" does not have the table's decimal mark, "
                                                "'{}'; remove any thousands separators",
                                                cell, mark_));
    }
    certain_ = certain_ || !could_be_grouped(cell);
  }

  /// Semicolons go with decimal commas, and other delimiters with points. Where the mark is the
  /// other one and always has three digits after it, it may separate thousands.
  void require_certain() const {
    const char usual = table_.delimiter() == ';' ? ',' : '.';
    if (mark_ == 0 || mark_ == usual || certain_ || given_) return;
    refuse(
        "{0}:{1}: in \"{2}\", '{3}' may be the decimal mark or separate thousands. Set decimal = "
        "\"{3}\", or remove the separators",
        table_.name(), example_.number, example_.text, mark_);
  }

 private:
  const TableLayout& table_;
  std::optional<char> given_;
  char mark_ = 0;
  bool certain_ = false;
  TextLine example_{};
};

/// Where the header does not name them all, they are the numbers of the first row, but for `other`.
Places find_columns(const TableLayout& table, const std::vector<Column>& columns,
                    std::optional<std::size_t> other = {}) {
  const TextLine& line = table.rows()[0];
  const auto first = table.cells(line);
  const auto& headings = table.headings();
  Places named;
  std::vector<std::string> names;
  for (const Column& column : columns) {
    if (const auto place = table.find(column)) named.push_back(*place);
    names.push_back(column.name);
  }
  // Split at blanks, a title of several words would pass for a header.
  const bool fits = table.delimiter() != ' ' || headings.size() == first.size();
  if (named.size() == columns.size() && headings.size() >= first.size() && fits) return named;

  Places numeric;
  for (std::size_t place = 0; place < first.size(); ++place) {
    if (meant_as_number(first[place]) && place != other) numeric.push_back(place);
  }
  if (numeric.size() != columns.size()) {
    table.refuse_at(line.number,
                    fmt::format("expected the {} {}, but found {} in \"{:.60}\" and no header with "
                                "those names (columns = [...] gives other names)",
                                columns.size() == 1 ? "column" : "columns", join(names, ", "),
                                format_count(std::ssize(numeric), "number"), line.text));
  }
  bool in_order = named.size() < columns.size() || std::ranges::is_sorted(named);
  const bool has_header =
      headings.size() == first.size() && std::ranges::none_of(headings, meant_as_number);
  for (std::size_t i = 0; i < columns.size() && has_header; ++i) {
    in_order = in_order && table.find(columns[i]).value_or(numeric[i]) == numeric[i];
  }
  if (!in_order) {
    refuse(
        "{}: the header \"{:.60}\" does not have {} in that order, nor just one name for each "
        "column. Mend it, or give its names with columns = [...]",
        table.name(), join(headings, ", "), join(names, ", "));
  }
  return numeric;
}

/// pandas numbers the columns of a frame that has no names.
void refuse_numbered_header(const TableLayout& table) {
  if (!table.headings().empty() || table.rows().size() < 2 || table.rows()[0].number > 1) return;
  if (table.rows()[0].text == "0,1,2" && table.rows()[1].text.find('.') != std::string_view::npos) {
    refuse("{}:1: \"0,1,2\" may be a row or a header. Set skip_rows = 1, or add a header above it",
           table.name());
  }
}

/// A spreadsheet's footer may have several rows, such as a mean and then a deviation.
void refuse_summary_rows(const TableLayout& table) {
  constexpr std::size_t longest_footer = 8;
  const std::vector<std::string> labels{"total",    "totals",    "subtotal", "sum",    "average",
                                        "avg",      "mean",      "median",   "summe",  "gesamt",
                                        "somme",    "totale",    "moyenne",  "totaal", "suma",
                                        "promedio", "mittelwert"};
  const auto rows = std::span(table.rows()).subspan(1);
  for (const TextLine& row : rows.last(std::min(rows.size(), longest_footer))) {
    const auto words = words_of(row.text);
    const auto label = std::span(words).first(std::min<std::size_t>(words.size(), 2));
    if (std::ranges::find_first_of(label, labels) == label.end()) continue;
    refuse("{}:{}: \"{:.60}\" sums up the other rows. Remove it, or give it another label",
           table.name(), row.number, row.text);
  }
}

double read_cell(const TableLayout& table, const TextLine& line, std::string_view cell,
                 std::size_t place) {
  if (cell.empty()) {
    refuse("{}:{}: column {} is empty. Fill it in, or remove the row", table.name(), line.number,
           place + 1);
  }
  const auto value = parse_number(cell);
  if (value && std::isfinite(*value)) return *value;
  const bool commented = cell.starts_with('#') && !meant_as_number(cell);
  table.refuse_at(line.number,
                  fmt::format("\"{:.60}\" in column {} is not a finite number{}", cell, place + 1,
                              commented ? " (a comment needs a blank after its '#')" : ""));
}

std::vector<double> read_numbers(const TableLayout& table, const Places& places,
                                 const TableFormat& format) {
  refuse_numbered_header(table);
  refuse_summary_rows(table);
  const auto first = table.cells(table.rows()[0]);
  const std::size_t widest =
      std::max(first.size(), table.delimiter() == ' ' ? 0 : table.headings().size());
  // Between blanks, a missing cell moves the later ones up.
  const bool all_needed = table.delimiter() == ' ' && parse_number(first.back());
  const std::size_t needed = all_needed ? first.size() : std::ranges::max(places) + 1;
  std::vector<double> values;
  DecimalMark mark(table, format.decimal);
  for (const TextLine& line : table.rows()) {
    auto row = table.cells(line);
    if (table.delimiter() != ' ' && row.size() < needed)  // Brings back empty cells at the end.
      row.resize(
          std::min<std::size_t>(needed, std::ranges::count(line.text, table.delimiter()) + 1));
    if (row.size() < needed || row.size() > widest) {
      table.refuse_at(
          line.number,
          fmt::format(
              "\"{:.60}\" has {}, but {}", line.text, format_count(std::ssize(row), "cell"),
              row.size() < needed
                  ? fmt::format("{} {}",
                                all_needed ? fmt::format("line {} has", table.rows()[0].number)
                                           : "the wanted columns go up to",
                                needed)
                  : "the table has " + format_count(static_cast<std::int64_t>(widest), "column")));
    }
    for (const std::size_t place : places) {
      values.push_back(read_cell(table, line, row[place], place));
      mark.note(line, row[place]);
    }
  }
  mark.require_certain();
  return values;
}

/// What the header calls the column. A line that does not fit the columns is taken whole.
std::string heading_of(const TableLayout& table, std::size_t place) {
  const auto& headings = table.headings();
  const bool aligned =
      table.delimiter() != ' ' || headings.size() == table.cells(table.rows()[0]).size();
  const bool is_header =
      aligned && place < headings.size() &&
      std::ranges::any_of(
          headings, [](const std::string& heading) { return direction_of(heading).has_value(); });
  return is_header ? headings[place] : join(headings, " ");
}

/// What turns a column into metres along its axis.
double position_factor(const TableLayout& table, std::size_t place, bool is_depth,
                       std::optional<bool> convert) {
  const std::string heading = heading_of(table, place);
  const auto unit = unit_claimed_by(heading, Quantity::length);
  const auto words = words_of(heading);
  const bool upward = is_depth && std::ranges::any_of(words, [](const std::string& word) {
                        const auto direction = direction_of(word);
                        return direction && direction->upward;
                      });
  const double factor = (unit ? unit->size : 1) * (upward ? -1 : 1);
  if (factor == 1 || convert == false) return 1;
  if (factor != 0 && convert) return factor;
  refuse(
      "{}: the header says \"{:.60}\", but positions are in metres, and z is depth. {}, or set "
      "convert = false to take the numbers as they are",
      table.name(), heading,
      factor == 0 ? "Project or convert them first"
                  : fmt::format("Set convert = true to multiply by {:g}", factor));
}

/// What turns a column into seconds.
double time_factor(const TableLayout& table, const std::string& heading) {
  const auto unit = unit_claimed_by(heading, Quantity::time);
  if (unit && unit->size == 0) {
    refuse("{}: the header says \"{:.60}\", and {} is no unit of time, such as s, ms or min",
           table.name(), heading, unit->name);
  }
  return unit ? unit->size : 1;
}

/// Lines at even steps are no gaps: some programs end each line twice.
void refuse_gaps(const TableLayout& table, const Column& column) {
  std::vector<std::int64_t> lines = table.comment_lines();
  if (table.find(column)) lines.push_back(table.header_line());
  for (const TextLine& row : table.rows()) lines.push_back(row.number);
  std::ranges::sort(lines);
  while (lines.back() > table.rows().back().number) lines.pop_back();
  const auto step = [&](std::size_t i) { return lines[i + 1] - lines[i]; };
  const std::int64_t usual = lines.size() > 2 && step(0) == 2 && step(1) == 2 ? 2 : 1;
  for (std::size_t i = 0; i + 1 < lines.size(); ++i) {
    if (step(i) == usual) continue;
    refuse("{}:{}: this row is empty, which may be a missing value. Fill it in, or remove it",
           table.name(), lines[i] + 1);
  }
}

}  // namespace

std::vector<double> parse_table(std::string_view text, const std::string& name,
                                const std::vector<std::string>& columns,
                                const TableFormat& format) {
  std::vector<Column> wanted;
  for (const std::string& column : format.columns.empty() ? columns : format.columns) {
    wanted.push_back({column});
  }
  const TableLayout table(text, name, format, wanted);
  std::vector<double> values = read_numbers(table, find_columns(table, wanted), format);
  if (table.cells(table.rows()[0]).size() == 1) refuse_gaps(table, wanted[0]);
  return values;
}

std::vector<double> parse_positions(std::string_view text, const std::string& name,
                                    const TableFormat& format) {
  std::vector<Column> wanted{{"x", 0}, {"y", 1}, {"z", 2}};
  for (std::size_t i = 0; i < format.columns.size(); ++i) wanted.at(i) = {format.columns[i]};
  const TableLayout table(text, name, format, wanted);
  const Places places = find_columns(table, wanted);
  std::vector<double> values = read_numbers(table, places, format);
  for (std::size_t axis = 0; axis < places.size(); ++axis) {
    const double factor = position_factor(table, places[axis], axis == 2, format.convert);
    for (std::size_t i = axis; i < values.size(); i += places.size()) values[i] *= factor;
  }
  return values;
}

HeadedTable parse_headed_table(std::string_view text, const std::string& name,
                               const HeadingFilter& wanted, const TableFormat& format) {
  // Units, or a first row with a gap, would pass for the header, so the wanted names settle it.
  const TableLayout guess(text, name, format, {});
  std::vector<std::string> headings = guess.headings();
  for (const TextLine& line : split_lines(text, format.skip_rows.value_or(0))) {
    if (line.number >= guess.header_line()) break;
    const auto cells = guess.cells(line);
    if (cells.size() < guess.headings().size() || std::ranges::any_of(guess.headings(), wanted))
      continue;
    if (std::ranges::any_of(cells, wanted)) headings.assign(cells.begin(), cells.end());
  }
  Places places;
  std::vector<Column> columns;
  for (std::size_t place = 0; place < headings.size(); ++place) {
    if (!wanted(headings[place])) continue;
    places.push_back(place);
    columns.push_back({headings[place]});
  }
  const TableLayout table(text, name, format, columns);
  const std::size_t width = table.cells(table.rows()[0]).size();
  if (headings.size() < width || (table.delimiter() == ' ' && headings.size() > width) ||
      (headings != guess.headings() && table.headings() == guess.headings())) {
    table.refuse_at(table.rows()[0].number, "the line above must give each column a name");
  }
  if (width == 1 && !columns.empty()) refuse_gaps(table, columns[0]);
  return {headings, places.empty() ? std::vector<double>() : read_numbers(table, places, format)};
}

Series parse_series(std::string_view text, const std::string& name, const std::string& column,
                    const TableFormat& format) {
  const std::vector<Column> wanted{{format.columns.empty() ? column : format.columns[0]}};
  const TableLayout table(text, name, format, wanted);
  auto time = table.find({"time"});
  if (!time) time = table.find({"t"});
  const std::size_t width = table.cells(table.rows()[0]).size();
  if (time && table.headings().size() == 1)
    refuse("{} has times, but no column {}", name, wanted[0].name);
  if (width < 2 || table.headings().size() != width) time.reset();

  Series series{read_numbers(table, find_columns(table, wanted, time), format)};
  if (!time) {
    refuse_gaps(table, wanted[0]);
    return series;
  }
  series.times = read_numbers(table, {*time}, format);
  const double factor = time_factor(table, table.headings()[*time]);
  for (double& value : series.times) value *= factor;
  return series;
}

std::vector<double> parse_seconds(std::string_view text, const std::string& name,
                                  const std::string& column, const TableFormat& format) {
  const std::vector<Column> wanted{{format.columns.empty() ? column : format.columns[0]}};
  const TableLayout table(text, name, format, wanted);
  const Places places = find_columns(table, wanted);
  std::vector<double> values = read_numbers(table, places, format);
  refuse_gaps(table, wanted[0]);
  const bool named = table.find(wanted[0]) == places[0];
  const double factor =
      time_factor(table, named ? table.headings()[places[0]] : heading_of(table, places[0]));
  for (double& value : values) value *= factor;
  return values;
}

}  // namespace kiln
