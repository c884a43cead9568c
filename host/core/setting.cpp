#include "host/core/setting.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <system_error>

#include "host/core/config_tree.hpp"
#include "host/core/decimal.hpp"
#include "host/core/error.hpp"
#include "host/core/text.hpp"

namespace kiln {
namespace {

using Place = Setting::Place;

/// Nodes that --set made, and defaults, have no source.
bool from_file(const toml::node& node) { return node.source().path != nullptr; }

std::string locate(Place& place) {
  const toml::node* node = place.find();
  if (node == nullptr) return locate(*place.parent);
  if (!from_file(*node)) return "";
  if (!place.parent) return *node->source().path + ": ";
  return fmt::format("{}:{}: ", *node->source().path, node->source().begin.line);
}

template <class T>
T record(Place& place, T value) {
  place.tree->readings[place.node] = value;
  return value;
}

template <class T>
void fill(Place& place, T value) {
  if (place.find() == nullptr) place.parent->make_table().insert(place.name, std::move(value));
}

template <class T>
toml::array make_list(const std::vector<T>& values) {
  toml::array list;
  list.insert(list.end(), values.begin(), values.end());
  return list;
}

template <class T>
auto* node_as(Place& place) {
  toml::node* node = place.find();
  return node != nullptr ? node->as<T>() : nullptr;
}

/// --set takes a misspelt number or truth value for a bare string.
std::string hint_for_text(Place& place) {
  const auto* text = node_as<std::string>(place);
  return text != nullptr ? spelling_hint(text->get()) : "";
}

}  // namespace

toml::node* Place::find() {
  if (node == nullptr) {
    if (toml::table* table = node_as<toml::table>(*parent)) node = table->get(name);
  }
  return node;
}

toml::table& Place::make_table() {
  fill(*this, toml::table{});
  return *find()->as_table();
}

bool Setting::given() const { return place_->find() != nullptr; }
bool Setting::is_table() const { return node_as<toml::table>(*place_) != nullptr; }
bool Setting::is_list() const { return node_as<toml::array>(*place_) != nullptr; }
bool Setting::is_text() const { return node_as<std::string>(*place_) != nullptr; }

Setting Setting::operator[](std::string_view key) const {
  if (given() && !is_table()) refuse("must be a table of keys, such as {}", key);
  if (given()) record(*place_, std::monostate{});
  return Setting(std::make_shared<Place>(Place{place_->tree, place_, std::string(key)}));
}

const Setting& Setting::keys(const std::vector<std::string>& known) const {
  if (!given()) return *this;
  if (!is_table()) refuse("must be a table, with keys from: {}", join(known, ", "));
  std::vector<std::string> others = names();
  std::erase_if(others, [&](const std::string& name) { return std::ranges::count(known, name); });
  if (others.empty()) return *this;
  const Setting unknown = (*this)[others[0]];
  const bool foreign = !place_->parent && others.size() > 1;
  kiln::refuse("{}unknown key {}; the nearest is {}. Keys here: {}{}", locate(*unknown.place_),
               unknown.key(), (*this)[nearest_word(others[0], known)].key(), join(known, ", "),
               foreign ? ". Is this config for another tool?" : "");
}

std::vector<std::string> Setting::names() const {
  if (!is_table()) refuse("must be a table of names and values");
  std::vector<std::string> names;
  for (const auto& [name, value] : *place_->node->as_table()) names.emplace_back(name.str());
  return names;
}

std::vector<Setting> Setting::items() const {
  if (!is_list()) refuse("must be a list");
  record(*place_, std::monostate{});
  std::vector<Setting> items;
  for (toml::node& item : *place_->node->as_array()) {
    items.emplace_back(std::make_shared<Place>(
        Place{place_->tree, place_, fmt::format("[{}]", items.size()), &item}));
  }
  return items;
}

std::vector<Setting> Setting::items(std::size_t count) const {
  if (!is_list() || place_->node->as_array()->size() != count) {
    refuse("must be a list of {}", format_count(static_cast<std::int64_t>(count), "value"));
  }
  return items();
}

const Setting& Setting::otherwise(double value) const {
  fill(*place_, value);
  return *this;
}
const Setting& Setting::otherwise(std::int64_t value) const {
  fill(*place_, value);
  return *this;
}
const Setting& Setting::otherwise(bool value) const {
  fill(*place_, value);
  return *this;
}
const Setting& Setting::otherwise(const std::string& value) const {
  fill(*place_, value);
  return *this;
}
const Setting& Setting::otherwise(const std::vector<double>& values) const {
  fill(*place_, make_list(values));
  return *this;
}
const Setting& Setting::otherwise(const std::vector<std::string>& values) const {
  fill(*place_, make_list(values));
  return *this;
}

double Setting::number() const {
  if (const auto* whole = node_as<std::int64_t>(*place_)) {
    return record(*place_, static_cast<double>(whole->get()));
  }
  const auto* real = node_as<double>(*place_);
  if (real == nullptr || !std::isfinite(real->get()))
    refuse("must be a finite number{}", hint_for_text(*place_));
  return record(*place_, real->get());
}

double Setting::positive() const {
  if (!given() || number() <= 0) refuse("must be a number above 0");
  return number();
}

std::int64_t Setting::integer(std::int64_t least, std::int64_t most) const {
  const bool is_number = given() && place_->node->is_number();
  const auto value = is_number ? place_->node->value<std::int64_t>() : std::nullopt;
  if (value && *value >= least && *value <= most) return record(*place_, *value);
  if (most == std::numeric_limits<std::int64_t>::max()) {
    refuse("must be a whole number, {} or more{}", least, hint_for_text(*place_));
  }
  refuse("must be a whole number from {} to {}{}", least, most, hint_for_text(*place_));
}

std::string Setting::decimal() const {
  std::string digits;
  if (is_text()) {
    digits = trim(text());
  } else if (given() && place_->node->is_number()) {
    digits = place_->tree->long_number(*place_->node).value_or(brief(*place_->node));
  }
  if (!decimal_shape(digits)) refuse("must be a decimal number, such as -0.75 or 1.5e-30");
  return record(*place_, digits);
}

bool Setting::flag() const {
  const auto* value = node_as<bool>(*place_);
  if (value == nullptr) refuse("must be true or false{}", hint_for_text(*place_));
  return record(*place_, value->get());
}

std::string Setting::text() const {
  if (!is_text()) refuse("must be text in quotes");
  return record(*place_, node_as<std::string>(*place_)->get());
}

std::string Setting::choice(const std::vector<std::string>& words) const {
  const auto word = is_text() ? std::ranges::find(words, lower_case(text())) : words.end();
  if (word == words.end()) refuse("must be one of \"{}\"", join(words, "\", \""));
  return record(*place_, *word);
}

Path Setting::path() const {
  const Path written = text();
  if (written.empty()) refuse("must name a file");
  std::error_code error;
  const Path base =
      from_file(*place_->node) ? place_->tree->folder : std::filesystem::current_path();
  const Path full = base / written;
  // The last part is kept as written, since a link's own extension tells the format.
  const Path path = std::filesystem::weakly_canonical(full.parent_path(), error) / full.filename();
  if (error) refuse("{}", error.message());
  // TOML reads the \t of "data\take.wav" as a tab.
  const bool from_windows = written.string().find_first_of("\\\b\f\n\r\t") != std::string::npos;
  if (from_windows && from_file(*place_->node) && !std::filesystem::exists(path, error))
    refuse("write paths with / and not \\");
  return record(*place_, path.string());
}

Path Setting::input_file() const {
  Path file = path();
  std::error_code error;
  if (!std::filesystem::is_regular_file(file, error)) {
    refuse("cannot read {}: {}", file.string(), error ? error.message() : "it is not a file");
  }
  add_input_files({file});
  return file;
}

void Setting::add_input_files(const std::vector<Path>& files) const {
  auto& inputs = place_->tree->input_files;
  std::set<Path> known(inputs.begin(), inputs.end());
  for (const Path& file : files) {
    if (known.insert(file).second) inputs.push_back(file);
  }
}

Path Setting::side_file() const {
  Path file = path();
  add_side_file(file);
  return file;
}

void Setting::add_side_file(const Path& file) const {
  if (place_->tree->known_side_files.insert(file).second) place_->tree->side_files.push_back(file);
}

std::string Setting::locate_line(std::int64_t line) const {
  // Counted from the end, since TOML drops a line break that follows the opening quotes.
  const auto lines_after = std::ranges::count(text(), '\n') + 1 - line;
  if (!from_file(*place_->node)) return "";
  const toml::source_region& source = place_->node->source();
  return fmt::format(
      "{}:{}: ", *source.path,
      std::clamp<std::int64_t>(source.end.line - lines_after, source.begin.line, source.end.line));
}

std::string Setting::key() const {
  if (!place_->parent) return "";
  const std::string above = Setting(place_->parent).key();
  const bool dotted = !above.empty() && !place_->name.starts_with('[');
  return above + (dotted ? "." : "") + place_->name;
}

void Setting::throw_refusal(const std::string& reason) const {
  if (!given()) kiln::refuse("{}{} is missing: {}", locate(*place_), key(), reason);
  const toml::node& node = *place_->node;
  kiln::refuse("{}{} = {}: {}", locate(*place_), key(),
               place_->tree->long_number(node).value_or(brief(node)), reason);
}

}  // namespace kiln
