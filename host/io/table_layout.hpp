#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/io/heading.hpp"
#include "host/io/table.hpp"
#include "host/io/table_cells.hpp"

// Telling a text table's rows from its title, header and comments.
namespace kiln {

/// A column that is wanted.
struct Column {
  std::string name;
  std::optional<int> axis;  ///< If any name of that direction will do.

  /// How loosely the heading names this column, if it does: "X (m)" and "x_m" name x.
  std::optional<int> doubt(std::string_view heading) const;
};

class TableLayout {
 public:
  /// `text` must outlive this.
  TableLayout(std::string_view text, std::string name, const TableFormat& format,
              const std::vector<Column>& columns);

  const std::string& name() const { return name_; }
  char delimiter() const { return delimiter_; }
  const std::vector<TextLine>& rows() const { return rows_; }
  /// With their units. Empty if there is no header.
  const std::vector<std::string>& headings() const { return headings_; }
  /// The last line above the rows that is not empty.
  std::int64_t header_line() const { return header_line_; }
  /// The lines between the rows that are comments.
  const std::vector<std::int64_t>& comment_lines() const { return comment_lines_; }

  std::vector<std::string_view> cells(const TextLine& line) const;
  /// The one heading that names the column best.
  std::optional<std::size_t> find(const Column& column) const;
  [[noreturn]] void refuse_at(std::int64_t line, const std::string& reason) const;

 private:
  void divide(std::vector<TextLine> lines, const std::vector<Column>& columns);
  std::size_t first_row(const std::vector<TextLine>& lines) const;
  std::vector<std::string> as_headings(TextLine line, std::size_t width) const;
  bool has_decimal_commas(const std::vector<Column>& columns) const;

  std::string name_;
  char delimiter_;
  std::vector<TextLine> rows_;
  std::vector<std::string> headings_;
  std::int64_t header_line_ = 0;
  std::vector<std::int64_t> comment_lines_;
};

}  // namespace kiln
