#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace kiln {

/// What the spelling of a decimal number of any length says about it.
struct DecimalShape {
  bool negative = false;
  std::int64_t digits = 0;    ///< From the first to the last that is not 0. Zero has none.
  std::int64_t exponent = 0;  ///< The power of ten of the first of those.
};

/// Takes "-12.5E+3", "5." and ".5", and nothing around them.
std::optional<DecimalShape> decimal_shape(std::string_view text);

}  // namespace kiln
