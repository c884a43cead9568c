#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Splitting a text table into lines, cells and numbers.
namespace kiln {

/// Of any text table, and of positions and series in any format.
inline constexpr std::int64_t max_table_rows = 10'000'000;

struct TextLine {
  std::int64_t number;  ///< From 1.
  std::string_view text;
};

/// The lines after the first `skip` that hold more than blanks and delimiters. A line break inside
/// quotes does not end a line.
std::vector<TextLine> split_lines(std::string_view text, std::int64_t skip);

/// Cells without their quotes and blanks, and without the empty ones at the end.
std::vector<std::string_view> split_cells(std::string_view line, char delimiter);

/// The cell's value, with either a point or a comma as its decimal mark.
std::optional<double> parse_number(std::string_view cell);

/// Whether the cell is a number, or stands for one: "#N/A", "O.5", "1.5x".
bool meant_as_number(std::string_view cell);

/// Whether the cell's one mark could as well separate thousands, as in "1,250".
bool could_be_grouped(std::string_view cell);

}  // namespace kiln
