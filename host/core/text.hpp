#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

std::string lower_case(std::string_view text);
std::string_view trim(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// The candidate that the fewest edits turn `word` into.
std::string nearest_word(std::string_view word, const std::vector<std::string>& candidates);

std::string format_bytes(double bytes);                               ///< "1.5 GiB"
std::string format_quantity(double value, std::string_view unit);     ///< "125 Gpts"
std::string format_duration(double seconds);                          ///< "2 min 5 s"
std::string format_count(std::int64_t count, std::string_view noun);  ///< "1 shot", "2 shots"
std::string format_shape(const std::vector<std::int64_t>& shape);     ///< "3 x 4"

}  // namespace kiln
