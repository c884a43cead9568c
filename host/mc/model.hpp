#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cuda/maths/mc_launch.hpp"
#include "host/mc/model_data.hpp"

namespace kiln::mc {

/// One of the pieces of C++ that make up a model.
struct CodeText {
  std::string key;
  std::string text;
  /// "<file>:<line>: " for a line of the text, or nothing if it is in no file.
  std::function<std::string(int)> locate;

  /// Where that line is, the complaint, and the line itself.
  std::string blame(int line, const std::string& complaint) const;
};

/// A parameter, or a derived quantity.
struct Variable {
  std::string name;
  Shape shape;
  std::string group = "posterior";
  std::string type = "real";  ///< Or "ordered" or "simplex", along the last axis.
  std::optional<double> lower;
  std::optional<double> upper;
  int first = 0;       ///< Among a draw's values.
  int first_free = 0;  ///< Of a parameter, in the unconstrained position.

  int size() const { return static_cast<int>(element_count(shape)); }
  /// Of the vectors that are constrained as one.
  int vector_length() const { return type == "real" ? size() : static_cast<int>(shape.back()); }
  int free_length() const { return vector_length() - (type == "simplex" ? 1 : 0); }
  int vectors() const { return size() / vector_length(); }
  /// "mu", "z[0]" or "w[1, 2]".
  std::string label(int element) const;
};

/// The [model] table.
struct Model {
  explicit Model(const Setting& table);

  const Datum* find_datum(std::string_view name) const;
  /// Of the parameters, and of the derived quantities in the posterior group.
  std::vector<std::string> tracked_labels() const;

  enum Piece : std::uint8_t { density, functions, generated };
  std::array<CodeText, 3> code;
  std::vector<Datum> data;              ///< The data and constants that are used.
  std::vector<std::string> data_names;  ///< All that there are.
  std::vector<Variable> variables;      ///< In the order of a draw's values.
  int parameter_variables = 0;
  Layout layout{};
};

}  // namespace kiln::mc
