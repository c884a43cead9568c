#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/core/setting.hpp"

namespace kiln {

/// What a user may say of a text table. Whatever is left out is worked out from the text.
struct TableFormat {
  std::optional<char> delimiter;  ///< A space stands for any run of blanks.
  std::optional<char> decimal;
  std::optional<std::int64_t> skip_rows;
  std::vector<std::string> columns;  ///< The header's names for the wanted columns.
  std::optional<bool> convert;       ///< Whether to follow a header's other units for positions.
};

/// The wanted columns of a text table as spreadsheets and people save them, row by row.
///
/// Columns are found by name if the header has the names. Otherwise the table must have just that
/// many columns of numbers, which are taken in order. `name` stands for the text in messages. In a
/// table of one column an empty row is refused, as that is how a missing value is saved.
std::vector<double> parse_table(std::string_view text, const std::string& name,
                                const std::vector<std::string>& columns, const TableFormat& format);

/// Rows of x, y and depth, in metres. The header may call them easting and northing too. Other
/// units, and elevations, are refused unless the format says what to do.
std::vector<double> parse_positions(std::string_view text, const std::string& name,
                                    const TableFormat& format);

using HeadingFilter = std::function<bool(std::string_view)>;

struct HeadedTable {
  std::vector<std::string> headings;
  std::vector<double> values;  ///< Of the wanted columns, row by row.
};

/// For a table that must have a heading for each column.
HeadedTable parse_headed_table(std::string_view text, const std::string& name,
                               const HeadingFilter& wanted, const TableFormat& format);

/// Samples of one quantity, at even steps.
struct Series {
  std::vector<double> values;
  std::vector<double> times;  ///< In seconds. Empty if the file has none.
};

/// Without a column of times, an empty row between samples is refused, as it may be a lost one.
Series parse_series(std::string_view text, const std::string& name, const std::string& column,
                    const TableFormat& format);

/// One column of times or delays, in seconds. A unit in its header is followed.
std::vector<double> parse_seconds(std::string_view text, const std::string& name,
                                  const std::string& column, const TableFormat& format);

/// The keys that a table input may have, and these of the caller's.
std::vector<std::string> table_keys(std::vector<std::string> own);

// Finite numbers from a text table, as above, or from an array of shape [row, column].

std::vector<double> read_table(const Setting& input, const std::vector<std::string>& columns);
std::vector<double> read_position_table(const Setting& input);
Series read_series(const Setting& input, const std::string& column);
std::vector<double> read_seconds(const Setting& input, const std::string& column);
/// From text only.
HeadedTable read_headed_table(const Setting& input, const HeadingFilter& wanted);

}  // namespace kiln
