#include "host/io/table_cells.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "host/core/text.hpp"

namespace kiln {
namespace {

constexpr auto none = std::string_view::npos;

/// The first of `stops` that is not inside a quoted cell.
std::size_t find_unquoted(std::string_view text, std::string_view stops) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (stops.find(text[at]) != none) return at;
    const bool opens =
        text[at] == '"' && (at == 0 || std::string_view(",;\t \"").find(text[at - 1]) != none);
    if (const auto closing = opens ? text.find('"', at + 1) : none; closing != none) at = closing;
  }
  return text.size();
}

}  // namespace

std::vector<TextLine> split_lines(std::string_view text, std::int64_t skip) {
  std::vector<TextLine> lines;
  for (std::int64_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, find_unquoted(text, "\r\n"));
    if (number > skip && line.find_first_not_of(" \t,;\"") != none) lines.push_back({number, line});
    number += std::ranges::count(line, '\n');
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
  }
  return lines;
}

std::vector<std::string_view> split_cells(std::string_view line, char delimiter) {
  const std::string_view stops = delimiter == ' ' ? " \t" : std::string_view(&delimiter, 1);
  std::vector<std::string_view> cells;
  while (!line.empty()) {
    if (delimiter == ' ') line = trim(line);
    const std::size_t end = find_unquoted(line, stops);
    std::string_view cell = trim(line.substr(0, end));
    if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') {
      cell = trim(cell.substr(1, cell.size() - 2));
    }
    cells.push_back(cell);
    line.remove_prefix(std::min(end + 1, line.size()));
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::optional<double> parse_number(std::string_view cell) {
  if (cell.starts_with('+')) cell.remove_prefix(1);
  if (cell.ends_with(',')) return std::nullopt;
  std::string text(cell);
  std::ranges::replace(text, ',', '.');
  double value = 0;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return value;
}

bool meant_as_number(std::string_view cell) {
  if (cell.empty()) return false;
  if (cell.starts_with('#')) {
    // A spreadsheet's error value, in any language.
    return cell.find(' ') == none && (cell.ends_with('!') || cell.ends_with('?') || cell == "#NV" ||
                                      (cell.size() == 4 && cell[2] == '/'));
  }
  if (cell == "NA" || cell == "N/A" || cell == "NULL") return true;
  std::string text(cell);
  for (char& letter : text) {
    if (letter == 'O' || letter == 'o') letter = '0';
  }
  const auto numeric = [](char letter) {
    return std::string_view("0123456789.,+-").find(letter) != none;
  };
  return parse_number(cell) || parse_number(text) ||
         (std::isalpha(static_cast<unsigned char>(cell[0])) == 0 &&
          cell.find_first_of("0123456789") != none &&
          2 * std::ranges::count_if(cell, numeric) >= std::ssize(cell)) ||
         cell.starts_with("\u2212");  // A typeset minus.
}

bool could_be_grouped(std::string_view cell) {
  if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
  const auto mark = cell.find_first_of(".,");
  return mark >= 1 && mark <= 3 && cell[0] != '0' && cell.size() == mark + 4 &&
         cell.find_first_of("eE") == none;
}

}  // namespace kiln
