#include "host/core/decimal.hpp"

#include <algorithm>
#include <charconv>
#include <string>

namespace kiln {
namespace {

/// Removes a sign, and says whether it was a minus.
bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

}  // namespace

std::optional<DecimalShape> decimal_shape(std::string_view text) {
  const bool negative = take_sign(text);
  std::int64_t power = 0;
  if (const auto mark = text.find_first_of("eE"); mark != std::string_view::npos) {
    std::string_view written = text.substr(mark + 1);
    const int sign = take_sign(written) ? -1 : 1;
    std::uint32_t size = 0;
    const auto [end, error] = std::from_chars(written.begin(), written.end(), size);
    if (error != std::errc{} || end != written.end()) return std::nullopt;
    power = sign * std::int64_t{size};
    text = text.substr(0, mark);
  }
  std::string digits(text);
  const auto point = std::min(digits.find('.'), digits.size());
  digits.erase(point, 1);
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string::npos) {
    return std::nullopt;
  }
  const auto first = digits.find_first_not_of('0');
  if (first == std::string::npos) return DecimalShape{negative};
  return DecimalShape{negative, static_cast<std::int64_t>(digits.find_last_not_of('0') + 1 - first),
                      power + static_cast<std::int64_t>(point - first) - 1};
}

}  // namespace kiln
