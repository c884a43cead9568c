#include "host/core/config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "host/core/config_tree.hpp"
#include "host/core/error.hpp"
#include "host/core/text.hpp"

namespace kiln {
namespace {

std::string spell_out(const toml::node& node) {
  std::ostringstream text;
  text << toml::toml_formatter(node, toml::format_flags::allow_unicode_strings);
  return text.str();
}

void refuse_unread_below(const ConfigTree& tree, const toml::node& node, const Setting& setting) {
  if (const toml::table* table = node.as_table()) {
    for (const auto& [key, child] : *table) refuse_unread_below(tree, child, setting[key.str()]);
  } else if (!tree.readings.contains(&node)) {
    setting.refuse("this key has no meaning with the other settings; remove it");
  } else if (const toml::array* list = node.as_array();
             list != nullptr && list->is_array_of_tables()) {
    const auto items = setting.items();
    for (std::size_t i = 0; i < items.size(); ++i) refuse_unread_below(tree, (*list)[i], items[i]);
  }
}

/// Gives `add` a copy of the node, with each value as it was understood.
template <class Add>
void copy_resolved(const ConfigTree& tree, const toml::node& node, const Add& add);

toml::table resolve_table(const ConfigTree& tree, const toml::table& table) {
  toml::table resolved;
  for (const auto& entry : table) {
    copy_resolved(tree, entry.second,
                  [&](auto value) { resolved.insert(entry.first, std::move(value)); });
  }
  return resolved;
}

toml::array resolve_list(const ConfigTree& tree, const toml::array& list) {
  toml::array resolved;
  for (const toml::node& item : list) {
    copy_resolved(tree, item, [&](auto value) { resolved.push_back(std::move(value)); });
  }
  return resolved;
}

template <class Add>
void copy_resolved(const ConfigTree& tree, const toml::node& node, const Add& add) {
  if (const toml::table* table = node.as_table()) {
    if (toml::table resolved = resolve_table(tree, *table); !resolved.empty())
      add(std::move(resolved));
    return;
  }
  const auto reading = tree.readings.find(&node);
  if (reading == tree.readings.end()) return;
  std::visit(
      [&]<class T>(const T& value) {
        if constexpr (std::is_same_v<T, std::monostate>) {
          add(resolve_list(tree, *node.as_array()));
        } else {
          add(value);
        }
      },
      reading->second);
}

bool same_value(const toml::node& theirs, const toml::node& ours, const SameText& same) {
  if (theirs.is_string() && ours.is_string()) {
    return same(theirs.as_string()->get(), ours.as_string()->get());
  }
  if (theirs.is_array() && ours.is_array()) {
    return std::ranges::equal(*theirs.as_array(), *ours.as_array(),
                              [&](const auto& a, const auto& b) { return same_value(a, b, same); });
  }
  if (theirs.is_table() && ours.is_table()) {
    const toml::table& table = *ours.as_table();
    for (const auto& [name, value] : *theirs.as_table()) {
      if (!table.contains(name) || !same_value(value, *table.get(name), same)) return false;
    }
    return table.size() == theirs.as_table()->size();
  }
  return spell_out(theirs) == spell_out(ours);
}

void list_differences(const toml::node* theirs, const toml::node* ours, const std::string& key,
                      const SameText& same, std::vector<std::string>& found) {
  if (theirs != nullptr && ours != nullptr && theirs->is_table() && ours->is_table()) {
    std::set<std::string_view> names;
    for (const toml::node* side : {theirs, ours}) {
      for (const auto& entry : *side->as_table()) names.insert(entry.first.str());
    }
    for (const std::string_view name : names) {
      list_differences(theirs->as_table()->get(name), ours->as_table()->get(name),
                       (key.empty() ? "" : key + ".") + std::string(name), same, found);
    }
  } else if (theirs == nullptr || ours == nullptr || !same_value(*theirs, *ours, same)) {
    const auto spell = [](const toml::node* node) { return node ? brief(*node) : "absent"; };
    found.push_back(fmt::format("{} is {} there and {} here", key, spell(theirs), spell(ours)));
  }
}

/// toml++ takes a level of the stack for each part of a key, and sets no limit.
void refuse_deep_keys(std::string_view text, const Path& file) {
  constexpr int most_parts = 1000;
  int parts = 1;
  char last = '.';
  for (const char letter : text) {
    if (letter == '\n' || letter == ',' || letter == '=') parts = 1;
    if (letter == '.' && last != '.' && ++parts > most_parts) {
      refuse("{}: a key may have at most {} parts", file.string(), most_parts);
    }
    last = letter;
  }
}

}  // namespace

std::string brief(const toml::node& node) {
  constexpr std::size_t longest = 100;
  std::vector<std::string> parts;
  if (const toml::table* table = node.as_table()) {
    for (const auto& [key, value] : *table)
      parts.push_back(fmt::format("{} = {}", key.str(), brief(value)));
    const std::string text = join(parts, ", ");
    return text.size() > longest ? "{ ... }" : "{ " + text + " }";
  }
  if (const toml::array* list = node.as_array()) {
    for (std::size_t i = 0; i < std::min(list->size(), longest); ++i)
      parts.push_back(brief((*list)[i]));
    const std::string text = join(parts, ", ");
    return text.size() > longest ? "[...]" : "[" + text + "]";
  }
  if (const auto* real = node.as_floating_point()) return fmt::format("{}", real->get());
  return spell_out(node);
}

Config::Config(const std::string& text, const Path& file) : tree_(std::make_shared<ConfigTree>()) {
  refuse_deep_keys(text, file);
  const LongNumbers numbers(text);
  try {
    tree_->root = toml::parse(numbers.text(), file.string());
  } catch (const toml::parse_error& error) {
    std::istringstream lines(text);
    std::string line;
    for (auto left = error.source().begin.line; left > 0; --left) std::getline(lines, line);
    refuse("{}:{}: not valid TOML: {}{}", file.string(), error.source().begin.line,
           error.description(), spelling_hint(line));
  }
  numbers.attach(tree_->root, *tree_);
  tree_->folder = std::filesystem::absolute(file).parent_path();
}

Setting Config::root() const {
  return Setting(
      std::make_shared<Setting::Place>(Setting::Place{tree_, nullptr, "", &tree_->root}));
}

void Config::refuse_unread() const { refuse_unread_below(*tree_, tree_->root, root()); }

std::string Config::resolved() const {
  return spell_out(resolve_table(*tree_, tree_->root)) + '\n';
}

const std::vector<Path>& Config::input_files() const { return tree_->input_files; }

const std::vector<Path>& Config::side_files() const { return tree_->side_files; }

std::vector<std::string> config_differences(const std::string& theirs, const std::string& ours,
                                            const SameText& same) {
  if (theirs == ours) return {};
  const toml::table their_root = toml::parse(theirs);
  const toml::table our_root = toml::parse(ours);
  std::vector<std::string> found;
  list_differences(&their_root, &our_root, "", same, found);
  return found;
}

}  // namespace kiln
