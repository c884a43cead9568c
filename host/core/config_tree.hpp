#pragma once

#include <toml++/toml.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "host/core/files.hpp"
#include "host/core/setting.hpp"

// What Config and Setting share. Only their sources include this, and with it toml++.
namespace kiln {

struct ConfigTree {
  /// A value as it was understood. A table or list has no value of its own.
  using Reading = std::variant<std::monostate, bool, std::int64_t, double, std::string>;

  toml::table root;
  Path folder;
  std::unordered_map<const toml::node*, Reading> readings;
  std::vector<Path> input_files;
  std::vector<Path> side_files;
  std::set<Path> known_side_files;
  std::unordered_map<const toml::node*, std::string> long_numbers;

  /// The number as it was written, if float64 does not hold it.
  std::optional<std::string> long_number(const toml::node& node) const;
};

/// Takes the numbers that float64 does not hold out of a TOML text, and keeps their digits.
class LongNumbers {
 public:
  explicit LongNumbers(std::string_view toml);

  /// With the nearest float64 for each, on the same lines.
  const std::string& text() const { return text_; }
  /// Records the digits for what was parsed from text(), once it has its place in the tree.
  void attach(const toml::node& node, ConfigTree& tree) const;

 private:
  std::string text_;
  std::map<toml::source_position, std::string> spellings_;
};

struct Setting::Place {
  std::shared_ptr<ConfigTree> tree;
  std::shared_ptr<Place> parent;
  std::string name;  ///< A key, or "[2]" in a list.
  toml::node* node = nullptr;

  /// The node here, if there is one by now.
  toml::node* find();
  /// The table here, made if it is absent.
  toml::table& make_table();
};

/// "; TOML spells .1 as 0.1", for the first number or truth value in a text that TOML does not
/// take. Empty if there is none.
std::string spelling_hint(std::string_view toml);

/// A short spelling of a value, for messages.
std::string brief(const toml::node& node);

}  // namespace kiln
