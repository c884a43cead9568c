#pragma once

#include <algorithm>
#include <cstdint>

#include "cuda/maths/snake_team.hpp"
#include "host/core/parallel.hpp"

namespace kiln::snake {

/// A team of one thread, which calls on the others for large loops: see snake_team.hpp.
class CpuTeam {
 public:
  static constexpr int lanes = 1;

  static int groups() { return 1; }
  static bool leads() { return true; }
  static int lane() { return 0; }

  template <class Body>
  static void each(int count, const Body& body) {
    for (int i = 0; i < count; ++i) body(i);
  }
  template <class Body>
  static void each_group(int count, const Body& body) {
    each(count, body);
  }
  /// `cost` is about how many sums one call reads.
  template <class Body>
  static void spread(int count, int cost, const Body& body) {
    constexpr int reads_per_grain = 4096;
    if (std::int64_t{count} * cost < 8 * reads_per_grain) return each(count, body);
    parallel_for(count, divide_up(reads_per_grain, cost), [&](std::int64_t i, std::int64_t end) {
      for (; i < end; ++i) body(static_cast<int>(i));
    });
  }

  static void sync() {}
  static void sync_group() {}
  template <class T>
  static T combine(const T& value) {
    return value;
  }
  template <class T>
  static T combine_group(const T& value) {
    return value;
  }
  static unsigned ballot(bool flag) { return flag ? 1 : 0; }

  static void add(std::uint64_t& sum, std::uint64_t value) { sum += value; }
  static void lower(int& bound, int value) { bound = std::min(bound, value); }
  static void raise(int& bound, int value) { bound = std::max(bound, value); }
};

}  // namespace kiln::snake
