// --set and --unset.

#include "host/core/config.hpp"
#include "host/core/config_tree.hpp"
#include "host/core/error.hpp"
#include "host/core/text.hpp"

namespace kiln {
namespace {

toml::path parse_key(std::string_view key) {
  toml::path path(trim(key));
  if (path.empty() || path[path.size() - 1].type() != toml::path_component_type::key) {
    refuse("\"{}\" is not a key such as time.duration", key);
  }
  return path;
}

/// A table whose one key, "value", holds the text's meaning.
toml::table parse_value(const std::string& text, const LongNumbers& numbers) {
  try {
    if (toml::table parsed = toml::parse(numbers.text()); parsed.size() == 1) return parsed;
  } catch (const toml::parse_error& error) {
    if (text.starts_with('[') || text.starts_with('{')) {
      refuse("--set: {} is not valid TOML: {}", text, error.description());
    }
  }
  return toml::table{{"value", text}};
}

/// The table that holds the path's last key, with tables made on the way as needed.
toml::table& make_parent(toml::table& root, const toml::path& path) {
  toml::node* node = &root;
  for (std::size_t i = 0; i + 1 < path.size(); ++i) {
    if (path[i].type() == toml::path_component_type::array_index) {
      node = node->is_array() ? node->as_array()->get(path[i].index()) : nullptr;
    } else if (toml::table* table = node->as_table()) {
      const bool indexed = path[i + 1].type() == toml::path_component_type::array_index;
      if (!indexed && !(*table)[path[i].key()].is_table()) {
        table->insert_or_assign(path[i].key(), toml::table{});
      }
      node = table->get(path[i].key());
    } else {
      node = nullptr;
    }
    if (node == nullptr) break;
  }
  if (node == nullptr || !node->is_table())
    refuse("--set: there is no table {}", path.parent().str());
  return *node->as_table();
}

}  // namespace

void Config::set(const std::string& assignment) {
  const auto equals = assignment.find('=');
  if (equals == std::string::npos) refuse("--set {}: expected key.path=value", assignment);
  const toml::path path = parse_key(std::string_view(assignment).substr(0, equals));
  const std::string text = assignment.substr(equals + 1);
  const LongNumbers numbers("value = " + text);
  toml::table parsed = parse_value(text, numbers);
  toml::table& parent = make_parent(tree_->root, path);
  // A node that is moved keeps its position in the text.
  const auto placed =
      parent.insert_or_assign(path[path.size() - 1].key(), std::move(*parsed.get("value"))).first;
  numbers.attach(placed->second, *tree_);
}

void Config::unset(const std::string& key) {
  const toml::path path = parse_key(key);
  if (!tree_->root.at_path(path)) refuse("--unset {}: the config has no such key", key);
  make_parent(tree_->root, path).erase(path[path.size() - 1].key());
}

}  // namespace kiln
