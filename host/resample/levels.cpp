#include "host/resample/levels.hpp"

#include <bit>
#include <limits>
#include <type_traits>
#include <vector>

#include "host/core/parallel.hpp"

namespace kiln::resample {
namespace {

/// As signed integers, the bits of positive numbers are in order, with NaN last. As unsigned ones,
/// so are those of negative numbers. Unlike comparing the numbers, this is vectorised.
template <class Real>
KILN_VECTORISED Levels levels_of(const Real* values, std::int64_t count) {
  using Signed = std::conditional_t<sizeof(Real) == 4, std::int32_t, std::int64_t>;
  using Unsigned = std::make_unsigned_t<Signed>;
  Signed above = 0;
  auto below = std::bit_cast<Unsigned>(-Real{0});
  for (std::int64_t i = 0; i < count; ++i) {
    above = std::max(above, std::bit_cast<Signed>(values[i]));
    below = std::max(below, std::bit_cast<Unsigned>(values[i]));
  }
  const auto size = [](Real value) {
    return std::isnan(value) ? std::numeric_limits<double>::infinity() : std::abs(value);
  };
  return {size(std::bit_cast<Real>(above)), size(std::bit_cast<Real>(below))};
}

}  // namespace

template <class Real>
Levels find_levels(Block<const Real> block) {
  constexpr std::int64_t grain = 1 << 17;
  std::vector<Levels> parts(divide_up(block.size(), grain));
  parallel_for(block.size(), grain, [&](std::int64_t begin, std::int64_t end) {
    parts[begin / grain] = levels_of(block.data + begin, end - begin);
  });
  Levels levels;
  for (const Levels part : parts) levels.include(part);
  return levels;
}

template Levels find_levels(Block<const float>);
template Levels find_levels(Block<const double>);

}  // namespace kiln::resample
