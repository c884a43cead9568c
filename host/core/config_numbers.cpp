// Numbers that float64 cannot hold. toml++ rounds them, and refuses those that are very long or
// small, so each is set aside and its nearest float64 is parsed in its place. Also numbers that
// TOML spells in another way than their writer did.

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "host/core/config_tree.hpp"
#include "host/core/decimal.hpp"
#include "host/core/text.hpp"

namespace kiln {
namespace {

constexpr std::string_view separators = " \t\r\n=,[]{}#\"'";

std::size_t string_length(std::string_view text) {
  const std::string triple(3, text[0]);
  const std::string quote = text.starts_with(triple) ? triple : triple.substr(2);
  std::size_t end = quote.size();
  while (end < text.size() && !text.substr(end).starts_with(quote)) {
    end += text[0] == '"' && text[end] == '\\' ? 2 : 1;
  }
  // The last of up to five quotes close a string of several lines.
  return quote == triple ? text.find_first_not_of(text[0], end) : end + 1;
}

/// The string, comment, bare word or single mark that the text starts with.
std::string_view first_token(std::string_view text) {
  if (text[0] == '"' || text[0] == '\'') return text.substr(0, string_length(text));
  if (text[0] == '#') return text.substr(0, text.find('\n'));
  return text.substr(0, std::max<std::size_t>(text.find_first_of(separators), 1));
}

template <class Number>
bool parses(std::string_view text, Number& value) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end();
}

/// A float for toml++ to read, if it would lose something of this number.
std::optional<std::string> stand_in(const std::string& number) {
  constexpr std::size_t longest = 100;
  using Limits = std::numeric_limits<double>;
  const auto shape = decimal_shape(number);
  if (std::int64_t whole = 0; !shape || parses(number, whole)) return std::nullopt;
  const bool whole = number.find_first_of(".eE") == std::string::npos;
  if (!whole && number.size() < longest && shape->digits <= Limits::digits10 &&
      std::abs(shape->exponent) < -Limits::min_exponent10) {
    return std::nullopt;
  }
  double value = 0;
  if (!parses(number, value)) {
    value = std::copysign(shape->exponent > 0 ? Limits::infinity() : 0, shape->negative ? -1 : 1);
  }
  return fmt::format("{:.17e}", value);
}

/// A number with one digit or more on each side of its point and no zeros in front, or a truth
/// value in lower case. Any other word stays as it is.
std::string respell(std::string word) {
  if (std::string lower = lower_case(word); lower == "true" || lower == "false") return lower;
  if (!decimal_shape(word)) return word;
  const auto digit_at = [&](std::size_t i) { return word[i] >= '0' && word[i] <= '9'; };
  const std::size_t first = word.find_first_not_of("+-");
  if (!digit_at(first)) word.insert(first, "0");
  while (word[first] == '0' && digit_at(first + 1)) word.erase(first, 1);
  const std::size_t point = word.find('.');
  if (point != std::string::npos && !digit_at(point + 1)) word.insert(point + 1, "0");
  return word;
}

}  // namespace

std::string spelling_hint(std::string_view toml) {
  if (toml.find('\\') != std::string_view::npos) return "; write paths with / and not \\";
  while (!toml.empty()) {
    const std::string word(first_token(toml));
    toml.remove_prefix(word.size());
    if (const std::string right = respell(word); right != word) {
      return fmt::format("; TOML spells {} as {}", word, right);
    }
  }
  return "";
}

LongNumbers::LongNumbers(std::string_view toml) {
  toml::source_position position{1, 1};
  while (!toml.empty()) {
    std::string token(first_token(toml));
    toml.remove_prefix(token.size());
    std::string number = token;
    std::erase(number, '_');
    if (const auto shorter = stand_in(number)) {
      spellings_[position] = number;
      token = *shorter;
    }
    for (const char byte : token) {
      // toml++ counts columns in code points.
      if ((byte & 0xC0) != 0x80) ++position.column;
      if (byte == '\n') position = {position.line + 1, 1};
    }
    text_ += token;
  }
}

void LongNumbers::attach(const toml::node& node, ConfigTree& tree) const {
  if (const toml::table* table = node.as_table()) {
    for (const auto& [key, child] : *table) attach(child, tree);
  } else if (const toml::array* list = node.as_array()) {
    for (const toml::node& item : *list) attach(item, tree);
  } else if (const auto found = spellings_.find(node.source().begin); found != spellings_.end()) {
    tree.long_numbers[&node] = found->second;
  } else {
    tree.long_numbers.erase(&node);  // It may have the address of a node that --set replaced.
  }
}

std::optional<std::string> ConfigTree::long_number(const toml::node& node) const {
  const auto found = long_numbers.find(&node);
  if (found == long_numbers.end() || !node.source().begin) return std::nullopt;
  return found->second;
}

}  // namespace kiln
