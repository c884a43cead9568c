#include "host/mc/session_settings.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/run/job.hpp"

namespace kiln::mc {
namespace {

constexpr std::int64_t max_sessions = 1'000'000'000'000'000;
constexpr std::int64_t max_spins = 100'000'000;
constexpr std::int64_t max_blocks = 1 << 20;
constexpr int max_tiers = 64;
constexpr int max_pity = 100'000;
constexpr double max_multiplier = 1e12;

double read_between(const Setting& setting, double least, double most) {
  const double value = setting.number();
  if (value < least || value > most) setting.refuse("must be from {:g} to {:g}", least, most);
  return value;
}

void read_tiers(const Setting& tiers, SessionSettings& settings) {
  const auto items = tiers.items();
  if (items.empty() || items.size() > max_tiers) tiers.refuse("must list 1 to {} tiers", max_tiers);
  for (const Setting& tier : items) {
    tier.keys({"probability", "multiplier"});
    settings.probabilities.push_back(read_between(tier["probability"], 0, 1));
    settings.multipliers.push_back(read_between(tier["multiplier"], 0, max_multiplier));
  }
  const double total = std::reduce(settings.probabilities.begin(), settings.probabilities.end());
  if (total == 0 || total > 1 + 1e-12)
    tiers.refuse("the probabilities add up to {:.12g}, which must be above 0 and at most 1", total);
}

Pity read_pity(const Setting& table) {
  table.keys({"hard", "soft", "slope"});
  Pity pity;
  const bool ramps = table["soft"].given() || table["slope"].given();
  if (table["hard"].given() || !ramps)
    pity.hard = static_cast<int>(table["hard"].integer(1, max_pity));
  if (!ramps) return pity;
  pity.soft = static_cast<int>(table["soft"].integer(1, pity.hard > 0 ? pity.hard : max_pity));
  pity.slope = read_between(table["slope"], 0, 1);
  if (pity.hard == 0 && pity.slope * (max_pity - pity.soft + 1) < 1)
    table["slope"].refuse("without hard, must make a hit certain within {} spins", max_pity);
  return pity;
}

/// At most 64 blocks of whole millions, since each has a few milliseconds of overhead.
std::int64_t read_block(const Setting& block, std::int64_t count) {
  constexpr std::int64_t usual = 1 << 20;
  return block.otherwise(usual * divide_up(count, 64 * usual))
      .integer(divide_up(count, max_blocks), max_sessions);
}

/// Vose's construction, from the probability of each run.
std::vector<AliasColumn> make_alias_table(std::vector<double> shares, std::vector<Run> runs) {
  const std::size_t size = std::bit_ceil(std::max<std::size_t>(runs.size(), 2));
  shares.resize(size, 0);
  runs.resize(size, runs[0]);
  std::vector<AliasColumn> columns(size);
  std::vector<std::size_t> small;
  std::vector<std::size_t> large;
  for (std::size_t i = 0; i < size; ++i) {
    columns[i] = {0, runs[i], runs[i]};
    shares[i] *= static_cast<double>(size);
    (shares[i] < 1 ? small : large).push_back(i);
  }
  while (!small.empty() && !large.empty()) {
    const std::size_t filled = small.back();
    const std::size_t donor = large.back();
    small.pop_back();
    columns[filled] = {static_cast<DoubleWord>(std::ldexp(shares[filled], 64)), runs[filled],
                       runs[donor]};
    shares[donor] -= 1 - shares[filled];
    if (shares[donor] < 1) {
      small.push_back(donor);
      large.pop_back();
    }
  }
  return columns;
}

}  // namespace

SessionSettings read_session_settings(const Setting& config) {
  const Setting table = config["sessions"];
  table.keys({"count", "spins", "mode", "tiers", "pity", "streak", "bankroll", "store", "block"});
  SessionSettings settings{.seed = read_seed(config),
                           .count = table["count"].integer(1, max_sessions)};
  settings.block = read_block(table["block"], settings.count);
  settings.spins = static_cast<int>(table["spins"].integer(1, max_spins));
  settings.mode = table["mode"].otherwise("pure").choice({"pure", "pity", "streak"});
  for (const char* mode : {"pity", "streak"}) {
    if (table[mode].given() && settings.mode != mode)
      table[mode].refuse("needs mode = \"{}\"", mode);
  }
  read_tiers(table["tiers"], settings);
  if (settings.mode == "pity") settings.pity = read_pity(table["pity"]);
  if (settings.mode == "streak") {
    table["streak"].keys({"bonus", "cap"});
    settings.streak_bonus = read_between(table["streak"]["bonus"], 0, max_multiplier);
    settings.streak_cap = static_cast<int>(table["streak"]["cap"].integer(0, max_spins));
  }
  if (table["bankroll"].given()) settings.bankroll = read_between(table["bankroll"], 1, 1e15);
  if (table["store"].otherwise(true).flag()) {
    std::vector<std::string> arrays(session_fields.begin(), session_fields.end());
    arrays.emplace_back("tier_counts");
    std::ranges::copy_if(arrays, std::back_inserter(settings.stored), [&](const std::string& name) {
      return keeps_array(config, name, arrays);
    });
  }
  return settings;
}

std::vector<AliasColumn> tabulate_runs(const SessionSettings& settings) {
  const Pity& pity = settings.pity;
  const double total = std::reduce(settings.probabilities.begin(), settings.probabilities.end());
  // Without pity the odds have no memory, so a run of misses can end anywhere and another begin.
  // Ending it where few get that far keeps the table in the cache.
  constexpr double longest_plain_run = 4096;
  const bool has_memory = pity.hard > 0 || pity.slope > 0;
  const auto longest = static_cast<int>(
      has_memory ? max_pity
                 : std::min({std::ceil(5 / total), longest_plain_run, 1.0 * settings.spins}));

  std::vector<double> shares;
  std::vector<Run> runs;
  double all_missed = 1;
  for (int spin = 1; spin <= longest && all_missed > 0; ++spin) {
    const double ramp = pity.slope * std::max(0, spin - pity.soft + 1);
    const double chance = spin == pity.hard ? 1 : std::min(1.0, total + ramp);
    for (int tier = 0; tier < settings.tiers(); ++tier) {
      const double share = all_missed * chance * settings.probabilities[tier] / total;
      if (share == 0) continue;
      shares.push_back(share);
      runs.push_back({static_cast<Word>(spin), static_cast<Word>(tier)});
    }
    all_missed *= 1 - chance;
  }
  if (all_missed > 0) {
    shares.push_back(all_missed);
    runs.push_back({static_cast<Word>(longest), Run::no_tier});
  }
  return make_alias_table(std::move(shares), std::move(runs));
}

}  // namespace kiln::mc
