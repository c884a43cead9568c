#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace kiln {

/// A zlib stream of values that come in long runs, as labels do. A library spends ten times as
/// long on them, in search of other matches. `value_bytes` is from 1 to 4.
std::vector<std::byte> deflate_runs(std::span<const std::byte> values, int value_bytes);

}  // namespace kiln
