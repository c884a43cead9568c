#include "host/io/table.hpp"

#include <algorithm>
#include <random>

#include "host/core/text.hpp"
#include "support/catch.hpp"

namespace kiln {
namespace {

using testing::has;
using testing::refusal;
using Values = std::vector<double>;

Values positions(const std::string& text, const TableFormat& format = {}) {
  return parse_table(text, "t.csv", {"x", "y", "z"}, format);
}

std::string objection(const std::string& text) {
  return refusal([&] { positions(text); });
}

/// One way that a spreadsheet may save a table.
struct Dialect {
  std::string delimiter;
  std::string line_end;
  bool decimal_comma;
  bool quoted;

  std::string row(std::vector<std::string> cells) const {
    for (std::string& cell : cells) {
      if (decimal_comma) std::ranges::replace(cell, '.', ',');
      if (quoted) cell = fmt::format("\"{}\"", cell);
    }
    return join(cells, delimiter) + line_end;
  }
};

}  // namespace

TEST_CASE("a table reads the same however it was saved") {
  std::mt19937 random(1);
  const auto pick = [&](const std::vector<std::string>& options) {
    return options[random() % options.size()];
  };
  const auto maybe = [&] { return random() % 2 == 0; };
  for (int trial = 0; trial < 2000; ++trial) {
    Dialect dialect{pick({",", ", ", ";", "\t", " ", "   "}), pick({"\n", "\r\n", "\r"}), false,
                    maybe()};
    dialect.decimal_comma = (dialect.delimiter == ";" || dialect.delimiter == "\t") && maybe();
    std::string text;
    if (maybe())
      text += pick({"Receivers of 2024", "Line 7, north", "# made by hand"}) + dialect.line_end;
    if (maybe()) text += dialect.row({"x", "y", "z"});
    Values expected;
    for (auto rows = random() % 5 + 1; rows > 0; --rows) {
      std::vector<std::string> cells;
      for (int column = 0; column < 3; ++column) {
        expected.push_back(static_cast<double>(random() % 20000) / 4 - 1000);
        cells.push_back(fmt::format("{}", expected.back()));
      }
      text += dialect.row(cells) + (maybe() ? dialect.line_end : "");
    }
    INFO(text);
    REQUIRE(positions(text) == expected);
  }
}

TEST_CASE("a header picks columns by name") {
  CHECK(positions("Station,Z (m),X (m),Y (m),gain\n\"A, b\",3,1,2,9\n") == Values{1, 2, 3});
  CHECK(positions("# z y x\n3 2 1\n") == Values{1, 2, 3});
  CHECK(positions(",x,y,z\n0,1,2,3\n") == Values{1, 2, 3});
  CHECK(positions("name,east,north,depth\nR1,1,2,3\n") == Values{1, 2, 3});
}

TEST_CASE("what is wrong or ambiguous is refused with its line") {
  CHECK(has(objection("1,2,3\n4,5\n"), "t.csv:2"));
  CHECK(has(objection("1,2,3\n4,5,6,7\n"), "t.csv:2"));
  CHECK(has(objection("1,2O,3\n4,5,6\n"), "t.csv:1"));
  CHECK(has(objection("x,y,z\n1,,\n4,5,6\n"), "t.csv:2"));
  CHECK(has(objection("1,2,3\n4,nan,6\n"), "not a finite number"));
  CHECK(has(objection("1,2,3,4\n"), "columns"));
  CHECK(has(objection("y,x,depth\n1,2,3\n"), "the header has y where x is expected"));
  CHECK(has(objection("1.250;20;3\n"), "decimal"));
  CHECK(has(objection("1,250\t20\t3\n"), "decimal"));
  CHECK(has(objection("1.250;2,5;3\n"), "thousands"));
  CHECK(has(objection("x,y,z\n"), "no rows"));
  CHECK(has(objection(""), "no rows"));
}

TEST_CASE("the format's keys settle an ambiguity") {
  CHECK(positions("1.250;20;3\n", {.decimal = '.'}) == Values{1.25, 20, 3});
  CHECK(positions("1|2|3\n", {.delimiter = '|'}) == Values{1, 2, 3});
  CHECK(positions("2 3\n1 2 3\n", {.skip_rows = 1}) == Values{1, 2, 3});
  CHECK(parse_table("0,5\n1,5\n", "w.csv", {"amplitude"}, {.decimal = ','}) == Values{0.5, 1.5});
}

}  // namespace kiln
