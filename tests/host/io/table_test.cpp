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
  return parse_positions(text, "t.csv", format);
}

Series series(const std::string& text, const TableFormat& format = {}) {
  return parse_series(text, "w.csv", "amplitude", format);
}

std::string series_objection(const std::string& text) {
  return refusal([&] { series(text); });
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
  CHECK(has(objection("y,x,down\n1,2,3\n"), "does not have x, y, z in that order"));
  CHECK(has(objection("x,y,z\n1,2\n4,5,6\n"), "has 2 cells, but the wanted columns go up to 3"));
  CHECK(has(objection("x y z gain\n1 2 3 9\n4 6 9\n"), "t.csv:3"));
  CHECK(has(objection("A,1,2,3\nB,4,5,6\nTotal,5,7,9\n"), "sums up"));
  CHECK(has(objection("A,1,2,3\nB,4,5,6\nGrand Total,5,7,9\n"), "sums up"));
  CHECK(has(objection("A,1,2,3\nB,3,4,5\nMean,2,3,4\nSD,1,1,1\n"), "t.csv:3"));
  CHECK(has(objection("1,2,3\n4,5,\n"), "t.csv:2: column 3 is empty"));
  CHECK(has(objection("x,y,z\n1%,2%,3%\n"), "line 2 is \"1%"));
  CHECK(has(objection("0,1,2\n1.5,2.0,3.0\n"), "skip_rows = 1"));
  CHECK(has(objection("1.250;20;3\n"), "decimal"));
  CHECK(has(objection("1,250\t20\t3\n"), "decimal"));
  CHECK(has(objection("1.250;2,5;3\n"), "thousands"));
  CHECK(has(objection("x,y,z\n"), "no rows"));
  CHECK(has(objection(""), "no rows"));
}

TEST_CASE("a row that begins with # is not lost") {
  CHECK(positions("#,x,y,z\n#1,1,2,3\n#2,4,5,6\n") == Values{1, 2, 3, 4, 5, 6});
  CHECK(positions("#,x,y,z\n1,2,3\n") == Values{1, 2, 3});
  CHECK(positions("# z y x\n7 3 2 1\n") == Values{1, 2, 3});
  CHECK(positions("#x,y,z\n1,2,3\n# 7,8,9\n#second line\n4,5,6\n") == Values{1, 2, 3, 4, 5, 6});
  CHECK(has(objection("1,2,3\n#7,8,9\n"), "a comment needs a blank"));
  for (const std::string error : {"#N/A", "#REF!", "#DIV/0!", "#NAME?"}) {
    CHECK(has(objection("1,2,3\n" + error + ",5,6\n"), "t.csv:2"));
    CHECK(has(objection(fmt::format("{0},{0},{0}\n1,2,3\n", error)), "t.csv:1"));
    CHECK(has(series_objection("0.5\n0.25\n" + error + "\n"), "w.csv:3"));
  }
}

TEST_CASE("a header's directions and units are followed or refused") {
  CHECK(positions("Northing,Easting,Depth\n2,1,3\n") == Values{1, 2, 3});
  CHECK(positions("P,N,E,Z\n7,2,1,3\n") == Values{1, 2, 3});
  CHECK(positions("rec_y rec_x rec_z\n----- ----- -----\n2 1 3\n") == Values{1, 2, 3});
  CHECK(positions("y (m) x (m) z (m)\n2 1 3\n") == Values{1, 2, 3});
  CHECK(positions("x,y,Elevation,Depth\n1,2,9,3\n") == Values{1, 2, 3});
  for (const std::string header : {"y (km),x_km,z [km]", "y,x,z\nkm,km,km"}) {
    const std::string text = header + "\n2,1,3\n";
    CHECK(has(objection(text), "convert = true to multiply by 1000"));
    CHECK(positions(text, {.convert = true}) == Values{1000, 2000, 3000});
    CHECK(positions(text, {.convert = false}) == Values{1, 2, 3});
  }
  CHECK(has(objection("Stations in feet\n1 2 3\n"), "0.3048"));
  CHECK(has(objection("x,y,Elevation\n1,2,-3\n"), "z is depth"));
  CHECK(positions("x,y,Elevation\n1,2,-3\n", {.convert = true}) == Values{1, 2, 3});
  CHECK(has(objection("lon,lat,depth\n1,2,3\n"), "Project"));
}

TEST_CASE("no unit in a header is taken for metres or seconds") {
  const auto seconds = [](const std::string& top) {
    return parse_seconds(top + "\n2\n", "t.csv", "time", {}).at(0);
  };
  for (const char* top : {"time (min)", "time_min", "Time in minutes", "time\nmin"})
    CHECK(seconds(top) == 120);
  CHECK(seconds("time [h]") == 7200);
  CHECK(seconds("time\uFF08ms\uFF09") == 0.002);
  CHECK(seconds("time\u00A0ms") == 0.002);
  CHECK(seconds("time (\xB5s)") == 2e-6);
  for (const char* top : {"Day 3", "Well D", "time (s)", "Picks (2024)"}) CHECK(seconds(top) == 2);
  CHECK(parse_seconds("time (s),lag (ms)\n2,5\n", "t.csv", "time", {}) == Values{2});
  CHECK(has(refusal([&] { seconds("time (samples)"); }), "samples is no unit of time"));

  CHECK(has(objection("x (yd),y,z\n1,2,3\n"), "0.9144"));
  CHECK(has(objection("x (US survey feet),y,z\n1,2,3\n"), "0.304801"));
  CHECK(has(objection("x (furlongs),y,z\n1,2,3\n"), "convert = false"));
  CHECK(positions("x (UTM 31N),y (north),z\n1,2,3\n") == Values{1, 2, 3});
}

TEST_CASE("a series loses no sample") {
  for (const std::string top : {"", "amplitude\n", "dt = 0.004\n", "Ricker 25 Hz\nvalue\n\n"}) {
    INFO(top);
    CHECK(series(top + "0\n0.5\n# peak\n-1\n\n").values == Values{0, 0.5, -1});
    CHECK(series(top + "0\n0,5\n-1,25\n").values == Values{0, 0.5, -1.25});
    CHECK(has(series_objection(top + "0\n0.5\n\n-1\n"), "missing value"));
    for (const std::string slip : {"O.5", "0..5", "0.5x", "\u22120.5"}) {
      CHECK(has(series_objection(top + slip + "\n0.5\n-1\n"), slip));
    }
  }
  CHECK(has(series_objection("amplitude\nzero\n0.5\n"), "w.csv:2"));
  CHECK(has(series_objection("amplitude\n\n0.5\n1\n"), "w.csv:2"));
  CHECK(has(series_objection("time\n0\n0.5\n"), "no column amplitude"));
  CHECK(series("1\r\r\n2\r\r\n3\r\r\n").values == Values{1, 2, 3});
  CHECK(has(series_objection("0,512\n1,600\n"), "one number or two"));
  CHECK(series("sample,amplitude\n0,512\n1,600\n").values == Values{512, 600});
  const Series timed = series("p,Time (ms)\n5,0\n\n6,500\n");
  CHECK(timed.values == Values{5, 6});
  CHECK(timed.times == Values{0, 0.5});
}

TEST_CASE("a column's own name comes before a longer one") {
  CHECK(parse_table("y_err,y,Y\n1,2,3\n", "d.csv", {"y", "Y"}, {}) == Values{2, 3});
}

TEST_CASE("the format's keys settle an ambiguity") {
  CHECK(positions("1.250;20;3\n", {.decimal = '.'}) == Values{1.25, 20, 3});
  CHECK(positions("1|2|3\n", {.delimiter = '|'}) == Values{1, 2, 3});
  CHECK(positions("2 3\n1 2 3\n", {.skip_rows = 1}) == Values{1, 2, 3});
  CHECK(parse_table("0,5\n1,5\n", "w.csv", {"amplitude"}, {.decimal = ','}) == Values{0.5, 1.5});
}

}  // namespace kiln
