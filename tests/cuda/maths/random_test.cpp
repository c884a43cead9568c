#include "cuda/maths/random.hpp"

#include <array>
#include <cmath>
#include <set>

#include "support/catch.hpp"

namespace kiln {
namespace {

std::array<Word, 4> words_of(const RandomWords& bits) { return std::to_array(bits.word); }

}  // namespace

TEST_CASE("Philox gives the known answers of its authors") {
  using Words = std::array<Word, 4>;
  CHECK(words_of(philox({}, 0, 0)) == Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  CHECK(words_of(philox({{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}}, 0xa4093822,
                        0x299f31d0)) == Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1});
}

TEST_CASE("no two seeds, purposes, items or steps share their random words") {
  constexpr std::array<DoubleWord, 5> values{0, 1, 2, 1ULL << 32, 1ULL << 55};
  std::set<std::array<Word, 4>> seen;
  for (const Purpose purpose : {Purpose::spin, Purpose::chain_start, Purpose::pixel_jitter})
    for (const DoubleWord seed : values)
      for (const DoubleWord item : values)
        for (const DoubleWord step : values)
          seen.insert(words_of(random_words(seed, purpose, item, step)));
  CHECK(seen.size() == 3 * 125);
}

TEST_CASE("uniform variates are never 0 or 1, and are symmetric") {
  CHECK(uniform_float(0) == 0x1p-24F);
  CHECK(uniform_float(~0U) == 1 - 0x1p-24F);
  CHECK(uniform_double(0, 0) == 0x1p-53);
  CHECK(uniform_double(~0U, ~0U) == 1 - 0x1p-53);
}

TEST_CASE("uniform variates fill equal bins equally") {
  constexpr int bins = 256, expected = 400;
  std::array<int, bins> counts{};
  for (int item = 0; item < bins * expected / 4; ++item)
    for (const Word bits : random_words(1, Purpose::pixel_jitter, item, 0).word)
      ++counts[static_cast<int>(uniform_float(bits) * bins)];
  double chi_square = 0;
  for (const int count : counts) chi_square += std::pow(count - expected, 2) / expected;
  CHECK(std::abs(chi_square - (bins - 1)) < 4 * std::sqrt(2.0 * (bins - 1)));
}

}  // namespace kiln
