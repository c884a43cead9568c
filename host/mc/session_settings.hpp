#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cuda/maths/mc_session.hpp"
#include "host/core/setting.hpp"

namespace kiln::mc {

/// The names of a SessionTable's fields, in the order of its columns.
inline constexpr std::array<std::string_view, SessionTable::fields> session_fields{
    "net",          "payout",      "max_drawdown", "min_net", "hits",
    "longest_miss", "longest_hit", "forced_hits",  "spins",   "ruined"};

struct Pity {
  int hard = 0;  ///< 0 if no hit is forced.
  int soft = 1;
  double slope = 0;
};

struct SessionSettings {
  std::uint64_t seed = 0;
  std::int64_t count = 0;
  std::int64_t block = 0;  ///< Sessions in a work item.
  int spins = 0;
  std::string mode;
  std::vector<double> probabilities;
  std::vector<double> multipliers;
  Pity pity;
  double streak_bonus = 0;
  int streak_cap = 0;
  std::optional<double> bankroll;
  std::vector<std::string> stored;  ///< The datasets of /sessions.

  int tiers() const { return static_cast<int>(multipliers.size()); }
};

SessionSettings read_session_settings(const Setting& config);

/// The distribution of the spins to the next hit and of its tier, as an alias table.
std::vector<AliasColumn> tabulate_runs(const SessionSettings& settings);

}  // namespace kiln::mc
