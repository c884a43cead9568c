#pragma once

#include <toml++/toml.h>

#include <cstdint>
#include <memory>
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

/// A short spelling of a value, for messages.
std::string brief(const toml::node& node);

}  // namespace kiln
