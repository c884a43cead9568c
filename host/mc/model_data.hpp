#pragma once

#include <functional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "host/core/setting.hpp"
#include "host/io/shape.hpp"

namespace kiln::mc {

/// A data value, constant or bound.
struct Datum {
  std::string name;
  Shape shape;
  std::vector<double> values;  ///< Row by row.
  bool fixed = false;          ///< A scalar that sizes an array, and so is compiled in.
};

/// Which of a source's values to read.
struct Wanted {
  std::set<std::string> names;
  std::function<void(const std::string&)> note;  ///< Is told each name that the source has.

  bool operator()(const std::string& name) const {
    note(name);
    return names.contains(name);
  }
};

/// From a JSON, HDF5 or text file, or from a table of numbers, lists and array inputs.
std::vector<Datum> read_data(const Setting& source, const Wanted& wanted);

/// The elements of an array with those strides, row by row.
std::vector<double> in_row_order(std::span<const double> stored, const Shape& shape,
                                 const Shape& strides);

/// A number, nested lists of numbers, or an array input.
Datum read_datum(const Setting& value);

}  // namespace kiln::mc
