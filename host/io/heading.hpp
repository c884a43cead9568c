#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What the heading of a column, or the name of an axis, says: "Northing (ft)", "time_ms", "depth".
namespace kiln {

/// In lower case, without the marks between them.
std::vector<std::string> words_of(std::string_view heading);

struct Direction {
  int axis;     ///< x is east, y is north, and z is down.
  bool upward;  ///< An elevation.
  int doubt;    ///< Least for the axis's own letter, standing first.
};

std::optional<Direction> direction_of(std::string_view heading);

enum class Quantity : std::uint8_t { plain, length, time };

struct Unit {
  std::string name;
  double size;  ///< In metres or seconds. Zero if it cannot be converted, as degrees cannot.
};

std::optional<Unit> unit_of(std::string_view heading, Quantity quantity);

/// As unit_of, but a word in brackets that is not known counts too: "x (furlongs)".
std::optional<Unit> unit_claimed_by(std::string_view heading, Quantity quantity);

/// Whether the cell holds a unit and nothing else, as in a row of units below a header.
bool is_unit(std::string_view cell);

}  // namespace kiln
