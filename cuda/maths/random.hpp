#pragma once

// Counter-based random numbers: Philox4x32-10 (Salmon, Moraes, Dror and Shaw, SC 2011). A number
// depends on seed, purpose, item and step alone, and so not on threads, shards or resuming.
// Models compiled at run time include this file too, so it uses no standard header.

#include "cuda/maths/portable.hpp"

#if defined(__NVCC__) && !defined(__CUDACC_RTC__)
#include <curand_philox4x32_x.h>
#define KILN_CURAND_PHILOX
#endif

namespace kiln {

using Word = unsigned;                  // 32 bits
using DoubleWord = unsigned long long;  // 64 bits

/// Every use of random numbers has a stream of its own. Results depend on these values, so a new
/// purpose takes a new one.
enum class Purpose : unsigned char {
  spin = 1,
  chain_start = 3,
  chain_step = 4,
  derived_quantity = 5,
  pilot_start = 6,
  pilot_step = 7,
  pixel_jitter = 8,
  demo_pixel = 32,
  clock_jitter = 40,
  dither = 41,
};

struct RandomWords {
  Word word[4];
};

KILN_FORMULA DoubleWord wide_product(Word a, Word b) {
#ifdef __CUDACC_RTC__
  // Left to itself, the compiler multiplies all 64 bits.
  DoubleWord product;
  asm("mul.wide.u32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
  return product;
#else
  return DoubleWord{a} * b;
#endif
}

/// The twin of cuRAND's generator, for compilers that do not have cuRAND's headers.
KILN_FORMULA RandomWords portable_philox(RandomWords counter, Word key0, Word key1) {
  KILN_UNROLL
  for (int round = 0; round < 10; ++round) {
    const DoubleWord first = wide_product(counter.word[0], 0xD2511F53);
    const DoubleWord second = wide_product(counter.word[2], 0xCD9E8D57);
    counter = {{static_cast<Word>(second >> 32) ^ counter.word[1] ^ key0, static_cast<Word>(second),
                static_cast<Word>(first >> 32) ^ counter.word[3] ^ key1, static_cast<Word>(first)}};
    key0 += 0x9E3779B9;
    key1 += 0xBB67AE85;
  }
  return counter;
}

KILN_FORMULA RandomWords philox(RandomWords counter, Word key0, Word key1) {
#if defined(KILN_CURAND_PHILOX) && defined(__CUDA_ARCH__)
  const uint4 bits = curand_Philox4x32_10(
      {counter.word[0], counter.word[1], counter.word[2], counter.word[3]}, {key0, key1});
  return {{bits.x, bits.y, bits.z, bits.w}};
#else
  return portable_philox(counter, key0, key1);
#endif
}

/// 128 random bits. `item` is below 2^56. With the counter in this order, six of the twenty
/// products are the same for all of a thread's steps or for all of a warp's items.
KILN_FORMULA RandomWords random_words(DoubleWord seed, Purpose purpose, DoubleWord item,
                                      DoubleWord step) {
  const Word stream = static_cast<Word>(purpose) << 24 | static_cast<Word>(item >> 32);
  return philox(
      {{static_cast<Word>(step >> 32), static_cast<Word>(step), stream, static_cast<Word>(item)}},
      static_cast<Word>(seed), static_cast<Word>(seed >> 32));
}

/// The middle of one of 2^23 equal parts of (0, 1): never 0 or 1, and symmetric about 1/2.
KILN_FORMULA constexpr float uniform_float(Word bits) {
  return static_cast<float>(static_cast<int>(bits >> 9)) * 0x1p-23F + 0x1p-24F;
}

/// The middle of one of 2^52 equal parts of (0, 1).
KILN_FORMULA constexpr double uniform_double(Word high, Word low) {
  return static_cast<double>(static_cast<int>(high >> 12)) * 0x1p-20 +
         static_cast<double>(low) * 0x1p-52 + 0x1p-53;
}

}  // namespace kiln
