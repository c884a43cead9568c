#pragma once

#include <cstdint>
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
};

/// The wanted columns of a text table as spreadsheets and people save them, row by row.
///
/// Columns are found by name if the header has the names. Otherwise the table must have just that
/// many columns of numbers, which are taken in order. `name` stands for the text in messages.
std::vector<double> parse_table(std::string_view text, const std::string& name,
                                const std::vector<std::string>& columns, const TableFormat& format);

/// The keys that a table input may have, and these of the caller's.
std::vector<std::string> table_keys(std::vector<std::string> own);

/// Finite numbers, row by row, from a text table or from an array of shape [row, column]. The
/// input's `columns` key replaces the names.
std::vector<double> read_table(const Setting& input, std::vector<std::string> columns);

}  // namespace kiln
