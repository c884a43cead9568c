#include "host/io/deflate_runs.hpp"

#include <zlib.h>

#include <cstdint>
#include <random>

#include "support/catch.hpp"

namespace kiln {
namespace {

template <class T>
void require_zlib_reads(const std::vector<T>& values) {
  const auto packed = deflate_runs(std::as_bytes(std::span(values)), sizeof(T));
  std::vector<T> read(values.size());
  uLongf size = read.size() * sizeof(T);
  REQUIRE(uncompress(reinterpret_cast<Bytef*>(read.data()), &size,
                     reinterpret_cast<const Bytef*>(packed.data()), packed.size()) == Z_OK);
  REQUIRE(size == read.size() * sizeof(T));
  REQUIRE(read == values);
}

TEST_CASE("zlib reads back runs of every length and value") {
  std::mt19937 chance(1);
  std::vector<std::uint8_t> bytes;
  std::vector<std::uint32_t> words;
  for (int length = 1; length <= 600; ++length) {
    bytes.insert(bytes.end(), length, static_cast<std::uint8_t>(length));
    words.insert(words.end(), length, static_cast<std::uint32_t>(chance()) >> length % 32);
    require_zlib_reads(bytes);
    require_zlib_reads(words);
  }
}

TEST_CASE("zlib reads back noise, and bytes so uneven that their codes must be shortened") {
  std::mt19937 chance(1);
  for (const double share_of_zeros : {0.004, 0.1, 0.382, 0.5, 0.9}) {
    std::geometric_distribution<int> uneven(share_of_zeros);
    for (const int size : {1, 7, 8, 9, 1000, 300'000}) {
      std::vector<std::uint8_t> bytes(size);
      for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(uneven(chance));
      require_zlib_reads(bytes);
    }
  }
}

}  // namespace
}  // namespace kiln
