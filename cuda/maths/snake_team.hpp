#pragma once

#include <cstdint>

#include "cuda/maths/snake_criterion.hpp"

// The snake is one program, which all threads of a team run in step: one CPU thread, a GPU block,
// or a whole GPU. Its decisions rest on exact sums, so every team finds the same polygon.
//
// A team is made of groups of `lanes` threads: warps, or the lone thread. It offers
//
//   each(count, f), each_group(count, f)   f(i) on one thread, or on all lanes of one group
//   spread(count, cost, f)                 each_group for work that a CPU may share among threads
//   groups(), leads(), lane()
//   sync(), combine(value)                 over the team; combine adds up with + and also syncs
//   sync_group(), combine_group(value), ballot(flag)
//   add(sum, value), lower(bound, value), raise(bound, value)      atomic
namespace kiln::snake {

/// The better of two scores is their sum. Ties are broken in a scrambled order, so that a run of
/// equal nodes has many local winners.
struct Best {
  double score = no_gain;
  int index = -1;

  KILN_FORMULA bool beats(const Best& other) const {
    constexpr unsigned scramble = 2654435761U;
    return score != other.score ? score > other.score
                                : static_cast<unsigned>(index) * scramble <
                                      static_cast<unsigned>(other.index) * scramble;
  }
  KILN_FORMULA Best operator+(const Best& other) const { return beats(other) ? *this : other; }
};

KILN_FORMULA int count_bits(unsigned bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

KILN_FORMULA int lowest_bit(unsigned bits) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(bits)) - 1;
#else
  return __builtin_ctz(bits);
#endif
}

template <class Team>
KILN_FORMULA void add_sums(Team& team, Sums& target, const Sums& sums) {
  team.add(target.count, sums.count);
  team.add(target.values, sums.values);
  team.add(target.squares, sums.squares);
}

}  // namespace kiln::snake
