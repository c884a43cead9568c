#pragma once

// Reward sessions. In every mode a hit starts the odds afresh, so a session is a renewal process:
// it is played from hit to hit, drawing the spins to the next hit and its tier in one look-up.

#include <algorithm>
#include <bit>
#include <cstdint>

#include "cuda/maths/random.hpp"

namespace kiln::mc {

/// So many spins, of which the last one hits this tier. With `no_tier` it misses too.
struct Run {
  static constexpr Word no_tier = 255;

  Word spins : 24;
  Word tier : 8;
};

/// A column of Walker's alias table. Its 64-bit threshold keeps the rarest tiers exact.
struct alignas(16) AliasColumn {
  DoubleWord threshold;
  Run below;
  Run above;
};

struct SessionRules {
  DoubleWord seed;
  const AliasColumn* columns;
  int column_bits;  ///< There are 2^column_bits columns, and at least 2.
  const double* multipliers;
  int tiers;
  int spins;
  int forced_spin;  ///< The length of a run whose hit is forced, or 0.
  double streak_bonus;
  int streak_cap;
  bool has_bankroll;
  double bankroll;
};

/// Sums of multipliers such as 0.1 round, which must not cost a player the last spin.
inline constexpr double stake_tolerance = 1e-9;

struct Session {
  double payout = 0;
  double peak = 0;
  double min_net = 0;
  double max_drawdown = 0;
  int spins = 0;
  int hits = 0;
  int forced_hits = 0;
  int misses_in_row = 0;
  int hits_in_row = 0;
  int longest_miss = 0;
  int longest_hit = 0;

  KILN_FORMULA double net() const { return payout - spins; }

  KILN_FORMULA double stakes_left(const SessionRules& rules) const {
    return rules.bankroll + stake_tolerance + net();
  }

  /// How many more spins there are if all of them miss.
  KILN_FORMULA int spins_left(const SessionRules& rules) const {
    const int left = rules.spins - spins;
    return rules.has_bankroll ? static_cast<int>(std::min<double>(left, stakes_left(rules))) : left;
  }

  KILN_FORMULA void miss(int count) {
    spins += count;
    misses_in_row += count;
    longest_miss = std::max(longest_miss, misses_in_row);
    hits_in_row = count > 0 ? 0 : hits_in_row;
    note_low();
  }

  KILN_FORMULA void hit(const SessionRules& rules, double multiplier) {
    payout += multiplier * (1 + rules.streak_bonus * std::min(hits_in_row, rules.streak_cap));
    ++spins;
    ++hits;
    misses_in_row = 0;
    longest_hit = std::max(longest_hit, ++hits_in_row);
    peak = std::max(peak, net());
  }

  /// Net falls until the next hit, so lows need noting only before a hit and at the end.
  KILN_FORMULA void note_low() {
    min_net = std::min(min_net, net());
    max_drawdown = std::max(max_drawdown, peak - net());
  }
};

KILN_FORMULA Run draw_run(const SessionRules& rules, Word high, Word low) {
  const AliasColumn column = rules.columns[high >> (32 - rules.column_bits)];
  const DoubleWord rest = (DoubleWord{high} << 32 | low) << rules.column_bits;
  return std::bit_cast<Run>(rest < column.threshold ? std::bit_cast<Word>(column.below)
                                                    : std::bit_cast<Word>(column.above));
}

/// Calls `count_hit(tier)` for each hit. The random words of `Batch` steps are made together, which
/// the CPU does as vectors.
template <int Batch, class CountHit>
KILN_FORMULA Session play_session(const SessionRules& rules, DoubleWord index,
                                  const CountHit& count_hit) {
  Session session;
  const auto goes_on_after = [&](Run run) {
    const int left = session.spins_left(rules);
    const int spins = static_cast<int>(run.spins);
    const bool hits = run.tier != Run::no_tier && spins <= left;
    session.miss(hits ? spins - 1 : std::min(spins, left));
    if (hits) {
      session.hit(rules, rules.multipliers[run.tier]);
      session.forced_hits += spins == rules.forced_spin;
      count_hit(run.tier);
    }
    return spins <= left;
  };
  for (Word step = 0;; step += Batch) {
    Word words[4][Batch];
    for (int i = 0; i < Batch; ++i) {
      const RandomWords bits = random_words(rules.seed, Purpose::spin, index, step + i);
      KILN_UNROLL
      for (int word = 0; word < 4; ++word) words[word][i] = bits.word[word];
    }
    for (int i = 0; i < Batch; ++i) {
      const Run first = draw_run(rules, words[0][i], words[1][i]);
      const Run second = draw_run(rules, words[2][i], words[3][i]);
      if (!goes_on_after(first) || !goes_on_after(second)) return session;
    }
  }
}

/// The fields of many sessions, each field in a row of `capacity` values.
struct SessionTable {
  enum Amount : std::uint8_t { net, payout, max_drawdown, min_net, amount_fields };
  enum Count : std::uint8_t {
    hits,
    longest_miss,
    longest_hit,
    forced_hits,
    spins,
    ruined,
    count_fields
  };
  static constexpr int fields = int{amount_fields} + int{count_fields};

  double* amounts;
  int* counts;
  int* tier_counts;  ///< [session][tier]
  int capacity;

  KILN_FORMULA void store(int row, const SessionRules& rules, const Session& session) const {
    amounts[net * capacity + row] = session.net();
    amounts[payout * capacity + row] = session.payout;
    amounts[max_drawdown * capacity + row] = session.max_drawdown;
    amounts[min_net * capacity + row] = session.min_net;
    counts[hits * capacity + row] = session.hits;
    counts[longest_miss * capacity + row] = session.longest_miss;
    counts[longest_hit * capacity + row] = session.longest_hit;
    counts[forced_hits * capacity + row] = session.forced_hits;
    counts[spins * capacity + row] = session.spins;
    counts[ruined * capacity + row] = rules.has_bankroll && session.stakes_left(rules) < 1;
  }

  /// Columns are the amounts, then the counts, then the hits of each tier.
  KILN_FORMULA double value(int column, int row, int tiers) const {
    if (column < amount_fields) return amounts[column * capacity + row];
    if (column < fields) return counts[(column - amount_fields) * capacity + row];
    return tier_counts[row * tiers + column - fields];
  }
};

/// Bins for a value's offset from a typical one. They are spaced like floating-point numbers with
/// 9 bits of fraction, so they need no range, and whole offsets up to 1,024 have a bin each.
struct OffsetBins {
  static constexpr int dropped_bits = 52 - 9;
  static constexpr int each_side = 1 << 15;  ///< From 2^-12 to 2^52.
  static constexpr int count = 2 * each_side;
  static constexpr std::int64_t smallest = std::bit_cast<std::int64_t>(0x1p-12) >> dropped_bits;

  KILN_FORMULA static int bin(double offset) {
    constexpr std::int64_t half = std::int64_t{1} << (dropped_bits - 1);
    const std::int64_t size = std::bit_cast<std::int64_t>(offset) & INT64_MAX;
    const auto rank = static_cast<int>(((size + half) >> dropped_bits) - smallest);
    const int step = std::clamp(rank, 0, each_side - 1);
    return each_side + (offset < 0 ? -step : step);
  }

  static double offset(int bin) {
    const int step = bin < each_side ? each_side - bin : bin - each_side;
    const double size = step == 0 ? 0 : std::bit_cast<double>((step + smallest) << dropped_bits);
    return bin < each_side ? -size : size;
  }
};

struct Moments {
  double sum = 0;
  double squares = 0;

  KILN_FORMULA void add(double value) { *this = *this + Moments{value, value * value}; }
  KILN_FORMULA Moments operator+(const Moments& other) const {
    return {sum + other.sum, squares + other.squares};
  }
};

/// Where the offsets of a table's values from `origins` are summed and binned.
struct SessionTally {
  /// Sums are taken over fixed chunks of sessions, so that their rounding is always the same.
  static constexpr int chunk = 16384;

  const double* origins;  ///< [column]
  Moments* moments;       ///< [chunk][column]
  DoubleWord* bins;       ///< [field][bin]. Tiers are not binned.
};

}  // namespace kiln::mc
