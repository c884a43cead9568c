// --set and --unset.

#include "host/core/config.hpp"
#include "host/core/config_tree.hpp"
#include "host/core/error.hpp"
#include "host/core/text.hpp"

namespace kiln {
namespace {

toml::path parse_key(std::string_view key) {
  toml::path path(trim(key));
  if (path.empty() || path[0].type() != toml::path_component_type::key) {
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
      refuse("--set: {} is not valid TOML: {}{}", text, error.description(), spelling_hint(text));
    }
  }
  return toml::table{{"value", text}};
}

bool is_index(const toml::path_component& step) {
  return step.type() == toml::path_component_type::array_index;
}

/// The table or list that the path's last step reaches into, with tables made on the way as needed.
toml::node& make_parent(toml::table& root, const toml::path& path) {
  toml::node* node = &root;
  for (std::size_t i = 0;; ++i) {
    const std::string above = path.subpath(0, i).str();
    const bool indexed = is_index(path[i]);
    if (node == nullptr || !(indexed ? node->is_array() : node->is_table())) {
      refuse("--set {}: the config has no {} {}", path.str(), indexed ? "list" : "table", above);
    }
    if (indexed && path[i].index() >= node->as_array()->size()) {
      refuse("--set {}: {} has {}, counted from 0", path.str(), above,
             format_count(static_cast<std::int64_t>(node->as_array()->size()), "item"));
    }
    if (i + 1 == path.size()) return *node;
    if (indexed) {
      node = node->as_array()->get(path[i].index());
      continue;
    }
    toml::table& table = *node->as_table();
    if (!is_index(path[i + 1]) && !table[path[i].key()].is_table()) {
      table.insert_or_assign(path[i].key(), toml::table{});
    }
    node = table.get(path[i].key());
  }
}

/// Puts a value at the path. A node that is moved keeps its position in the text.
toml::node& place(toml::table& root, const toml::path& path, toml::node&& value) {
  toml::node& parent = make_parent(root, path);
  const toml::path_component& last = path[path.size() - 1];
  if (toml::array* list = parent.as_array()) {
    return *list->replace(list->cbegin() + last.index(), std::move(value));
  }
  return parent.as_table()->insert_or_assign(last.key(), std::move(value)).first->second;
}

}  // namespace

void Config::set(const std::string& assignment) {
  const auto equals = assignment.find('=');
  if (equals == std::string::npos) refuse("--set {}: expected key.path=value", assignment);
  const toml::path path = parse_key(std::string_view(assignment).substr(0, equals));
  const std::string text = assignment.substr(equals + 1);
  const LongNumbers numbers("value = " + text);
  toml::table parsed = parse_value(text, numbers);
  numbers.attach(place(tree_->root, path, std::move(*parsed.get("value"))), *tree_);
}

void Config::unset(const std::string& key) {
  const toml::path path = parse_key(key);
  if (!tree_->root.at_path(path)) refuse("--unset {}: the config has no such key", key);
  toml::node& parent = make_parent(tree_->root, path);
  const toml::path_component& last = path[path.size() - 1];
  if (toml::array* list = parent.as_array()) {
    list->erase(list->cbegin() + last.index());
  } else {
    parent.as_table()->erase(last.key());
  }
}

}  // namespace kiln
