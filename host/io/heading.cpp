#include "host/io/heading.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "host/core/text.hpp"

namespace kiln {
namespace {

bool lists(std::string_view spellings, const std::string& word) {
  return (" " + std::string(spellings) + " ").find(" " + word + " ") != std::string::npos;
}

struct NamedDirection {
  std::string_view spellings;
  Direction direction;
};

constexpr std::array<NamedDirection, 9> directions{{
    {"x", {0, false, 0}},
    {"y", {1, false, 0}},
    {"z", {2, false, 0}},
    {"easting east", {0, false, 2}},
    {"northing north", {1, false, 2}},
    {"depth tvd", {2, false, 2}},
    {"elevation elev height altitude alt", {2, true, 4}},
    {"e", {0, false, 4}},
    {"n", {1, false, 4}},
}};

struct NamedUnit {
  std::string_view spellings;
  Quantity quantity;
  double size;
  bool common_word = false;  ///< Then it is a unit only where one would stand.
};

constexpr std::array<NamedUnit, 20> units{{
    {"m metre metres meter meters", Quantity::length, 1},
    {"km kilometre kilometres kilometer kilometers", Quantity::length, 1e3},
    {"cm centimetres centimeters", Quantity::length, 1e-2},
    {"mm millimetres millimeters", Quantity::length, 1e-3},
    {"um µm μm \xB5m micron microns", Quantity::length, 1e-6},  // B5 is µ in Windows-1252.
    {"nm nanometres nanometers", Quantity::length, 1e-9},
    {"ft feet foot", Quantity::length, 0.3048},
    {"usft ftus", Quantity::length, 1200.0 / 3937},
    {"inch inches", Quantity::length, 0.0254},
    {"yd yard yards", Quantity::length, 0.9144, true},
    {"mi mile miles", Quantity::length, 1609.344, true},
    {"deg degree degrees lat latitude lon longitude", Quantity::length, 0},
    {"d day days", Quantity::time, 86400, true},
    {"h hr hrs hour hours", Quantity::time, 3600, true},
    {"min mins minute minutes", Quantity::time, 60, true},
    {"s sec secs second seconds", Quantity::time, 1},
    {"ms msec milliseconds", Quantity::time, 1e-3},
    {"us µs μs \xB5s usec microseconds", Quantity::time, 1e-6},
    {"ns nanoseconds", Quantity::time, 1e-9},
    {"ps picoseconds", Quantity::time, 1e-12},
}};

/// With ASCII for the brackets and blanks of East Asian keyboards, and for a no-break space.
std::string with_plain_marks(std::string_view heading) {
  using Mark = std::pair<std::string_view, const char*>;
  std::string text(heading);
  for (const auto& [wide, plain] : {Mark{"\uFF08", "("},
                                    {"\uFF09", ")"},
                                    {"\uFF3B", "["},
                                    {"\uFF3D", "]"},
                                    {"\u3000", " "},
                                    {"\u00A0", " "}}) {
    for (auto at = text.find(wide); at != std::string::npos; at = text.find(wide, at))
      text.replace(at, wide.size(), plain);
  }
  return text;
}

/// "min" of "time (min)", "time_min", "time/min", "time in min" or "min".
std::string word_in_place_of_unit(std::string_view heading) {
  const std::string text = with_plain_marks(heading);
  const auto mark = text.find_last_of("([_/");
  const auto words = words_of(mark == std::string::npos ? text : text.substr(mark));
  const bool placed = words.size() == 1 || (words.size() > 1 && words[words.size() - 2] == "in");
  return placed ? words.back() : "";
}

}  // namespace

std::vector<std::string> words_of(std::string_view heading) {
  std::vector<std::string> words(1);
  for (const char letter : lower_case(with_plain_marks(heading))) {
    const auto code = static_cast<unsigned char>(letter);
    if (std::isalnum(code) != 0 || code >= 0x80) {
      words.back() += letter;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

std::optional<Direction> direction_of(std::string_view heading) {
  const auto words = words_of(heading);
  std::optional<Direction> best;
  bool upward = false;
  for (const std::string& word : words) {
    for (auto [spellings, direction] : directions) {
      if (!lists(spellings, word)) continue;
      upward = upward || direction.upward;
      if (&word != words.data()) ++direction.doubt;
      if (!best || direction.doubt < best->doubt) best = direction;
    }
  }
  // "Z (elevation)"
  if (best && best->axis == 2) best->upward = upward;
  return best;
}

std::optional<Unit> unit_of(std::string_view heading, Quantity quantity) {
  auto words = words_of(heading);
  // Only there is it not the word of "x in metres".
  if (!words.empty() && words.back() == "in") words.back() = "inches";
  const auto survey_feet = std::ranges::search(words, std::array{"survey", "feet"});
  if (!survey_feet.empty()) survey_feet.back() = "usft";
  const std::string placed = word_in_place_of_unit(heading);
  std::optional<Unit> last;
  for (const std::string& word : words) {
    for (const NamedUnit& unit : units) {
      if (unit.quantity != quantity || (unit.common_word && word != placed)) continue;
      if (lists(unit.spellings, word)) last = {word, unit.size};
    }
  }
  return last;
}

std::optional<Unit> unit_claimed_by(std::string_view heading, Quantity quantity) {
  if (auto known = unit_of(heading, quantity)) return known;
  const std::string word = word_in_place_of_unit(heading);
  const std::string text = with_plain_marks(heading);
  const bool bracketed = text.ends_with(')') || text.ends_with(']');
  const bool numbered = word.find_first_of("0123456789") != std::string::npos;
  if (word.empty() || !bracketed || numbered || direction_of(word)) return std::nullopt;
  return Unit{word, 0};
}

bool is_unit(std::string_view cell) {
  return cell.starts_with('(') || cell.starts_with('[') ||
         (words_of(cell).size() == 1 &&
          (unit_of(cell, Quantity::length) || unit_of(cell, Quantity::time)));
}

}  // namespace kiln
