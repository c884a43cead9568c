// Warm-up goes in rounds of a few transitions, between which the host looks at all pilot chains.
//
// While they search for the bulk of the posterior, each chain has a step size of its own, since
// far-off starts meet very different curvatures, and the metric follows the better half of them.
// Those that this leaves far behind search again with a metric of their own, as they may be on the
// way to another mode. Then all share one step size, and the metric and the trajectory length are
// refined over windows.

#include "host/mc/pilot.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "host/core/stopwatch.hpp"
#include "host/mc/chain_moments.hpp"
#include "host/mc/covariance.hpp"

namespace kiln::mc {
namespace {

constexpr int max_searches = 5;
constexpr int windows = 12;
constexpr int metric_windows = 8;
constexpr int restart_windows = 3;
constexpr double search_leapfrogs = 8;

/// Tells whether longer trajectories would pay, in the manner of ChEES (Hoffman, Radul and
/// Sountsov, 2021): by how far each coordinate, and its distance from the mean, jump.
class Jumps {
 public:
  void add(std::span<const double> before, std::span<const double> after, int dimension,
           Word step) {
    all_.resize(dimension);
    longest_.resize(dimension);
    const bool is_long = Stride::jitter(step) > 0.9;
    const double count = static_cast<double>(before.size()) / dimension;
    std::vector<double> means(dimension);
    std::vector<double> spreads(dimension);
    std::vector<double> jumps(dimension);
    for (std::size_t first = 0; first < before.size(); first += dimension) {
      for (int i = 0; i < dimension; ++i) means[i] += before[first + i];
    }
    for (double& mean : means) mean /= count;
    for (std::size_t first = 0; first < before.size(); first += dimension) {
      for (int i = 0; i < dimension; ++i) {
        const double from = before[first + i] - means[i];
        const double to = after[first + i] - means[i];
        spreads[i] += from * from;
        // For independent normal draws each term has the mean of twice the variance.
        jumps[i] += std::pow(to - from, 2) + 2.75 * std::pow(std::abs(to) - std::abs(from), 2);
      }
    }
    for (int i = 0; i < dimension; ++i) {
      all_[i] += jumps[i] / spreads[i];
      if (is_long) longest_[i] += jumps[i] / spreads[i];
    }
    ++rounds_;
    long_rounds_ += is_long ? 1 : 0;
  }

  /// The factor for the trajectory length, once there are rounds enough. Coordinates that jump
  /// least count most.
  std::optional<double> advice(double gain) {
    if (long_rounds_ < 3 || rounds_ < 10) return std::nullopt;
    double weights = 0;
    double ratio = 0;
    for (std::size_t i = 0; i < all_.size(); ++i) {
      const double weight = 1 / (all_[i] * all_[i]);
      weights += weight;
      ratio += weight * (longest_[i] / long_rounds_) / (all_[i] / rounds_);
    }
    *this = {};
    // The longest trajectories jump 1.5 times the mean if the chains diffuse, and no further than
    // the mean if they all turn back.
    const double factor = std::pow(ratio / weights / 1.22, gain);
    return std::isfinite(factor) ? std::clamp(factor, 0.5, 2.0) : 1;
  }

  void state(Archive& archive) { archive(rounds_, long_rounds_, all_, longest_); }

 private:
  int rounds_ = 0;
  int long_rounds_ = 0;
  std::vector<double> all_;
  std::vector<double> longest_;
};

class Pilot final : public Task {
 public:
  Pilot(const SampleSettings& settings, Chains& chains, Preparation& result)
      : settings_(settings),
        chains_(chains),
        result_(result),
        stride_(result.tuning.stride),
        dimension_(settings.model.layout.dimension),
        count_(static_cast<int>(settings.pilot_chains)),
        round_steps_(
            settings.hamiltonian()
                ? 1
                : std::min(settings.warmup, std::max<std::int64_t>(2, settings.warmup / 1000))),
        rounds_(settings.warmup / round_steps_) {}

  Progress advance(Sink& /*sink*/, double seconds) override {
    const Stopwatch slice;
    chains_.select(true, 0, count_);
    if (round_ == 0) {
      state_ = chains_.start(settings_.starts);
      search_.chains.resize(count_);
      std::iota(search_.chains.begin(), search_.chains.end(), 0);
    }
    do {
      take_round();
    } while (!finished() && slice.seconds() < seconds);
    if (finished()) hand_over();
    return {finished() ? 1.0 : 0.0, slice.seconds()};
  }

  void state(Archive& archive) override {
    archive(round_, searches_, search_, first_found_, refining_rounds_, refined_, state_,
            covariance_, jumps_, result_.tuning, result_.restarts, log_steps_, divergences_,
            counted_steps_);
    if (!archive.saving() && finished()) hand_over();
  }

 private:
  struct Search {
    std::vector<int> chains;  ///< The others stand still.
    std::int64_t rounds = 0;
    std::int64_t record_round = 0;
    double record_density = -HUGE_VAL;

    void state(Archive& archive) { archive(chains, rounds, record_round, record_density); }
  };

  bool finished() const {
    return round_ > 0 && search_.chains.empty() && refined_ == refining_rounds_;
  }

  void take_round() {
    const bool searching = !search_.chains.empty();
    if (searching) stride_.trajectory_length = search_leapfrogs * stride_.step_size;
    const std::vector<double> before = positions();
    chains_.tune(result_.tuning);
    chains_.put_state(state_);
    chains_.clear(ChainArray::totals);
    chains_.advance(round_ * round_steps_, static_cast<int>(round_steps_));
    state_ = chains_.fetch(ChainArray::state);
    const ChainTable totals = chains_.fetch(ChainArray::totals);
    searching ? search(totals) : refine(totals, before);
    ++round_;
  }

  void search(const ChainTable& totals) {
    const double target = settings_.hamiltonian() ? 0.7 : 0.3;
    std::vector<double> densities;
    for (const int chain : search_.chains) {
      const double rate = totals(chain, Layout::accepted) / static_cast<double>(round_steps_);
      const double scale = state_(chain, Layout::step_scale) * std::exp(1.2 * (rate - target));
      state_.set(chain, Layout::step_scale, std::clamp(scale, 1e-30, 1e4));
      densities.push_back(state_(chain, Layout::log_density));
    }
    const double median = rough_quantile(densities, 0.5);
    if (search_.rounds++ % metric_interval() == 0 && densities.size() > 1) {
      covariance_.add(positions([&](int chain) {
                        return state_(chain, Layout::step_scale) > 0 &&
                               state_(chain, Layout::log_density) >= median - dimension_ - 2;
                      }),
                      dimension_);
      covariance_.update(result_.tuning.factor,
                         0.25 * static_cast<double>(densities.size()) + 2 * dimension_);
    }
    // A search ends once its median density has stopped rising.
    if (median > search_.record_density + 0.5 * std::sqrt(dimension_)) {
      search_.record_density = median;
      search_.record_round = search_.rounds;
    }
    const bool level =
        search_.rounds - search_.record_round >= std::max<std::int64_t>(rounds_ / 8, 10);
    if (level || search_.rounds > rounds_ * 3 / 5) end_search();
  }

  void end_search() {
    if (++searches_ == 1) {
      stride_.step_size *= rough_quantile(row(Layout::step_scale), 0.4);
      stride_.trajectory_length = 2;
      first_found_ = result_.tuning;
      refining_rounds_ = rounds_ - search_.rounds;
    }
    std::vector<int> behind = stragglers();
    if (behind.size() >= search_.chains.size() || searches_ == max_searches) behind.clear();
    search_ = {behind};
    result_.tuning = behind.empty() ? first_found_ : settings_.tuning;
    for (int chain = 0; chain < count_; ++chain) {
      const bool moves = behind.empty() || std::ranges::binary_search(behind, chain);
      state_.set(chain, Layout::step_scale, moves ? 1 : 0);
    }
    if (behind.empty()) restart_stragglers();
  }

  void refine(const ChainTable& totals, const std::vector<double>& before) {
    const auto window_of = [&](std::int64_t round) { return round * windows / refining_rounds_; };
    const std::int64_t window = window_of(refined_++);
    const std::vector<double> after = positions();
    adapt_step_size(totals, window);
    if (settings_.hamiltonian() && window < windows - 1) {
      jumps_.add(before, after, dimension_, static_cast<Word>(round_));
      const double length =
          stride_.trajectory_length * jumps_.advice(window < metric_windows ? 2 : 1).value_or(1);
      stride_.trajectory_length = std::min(length, stride_.max_leapfrogs * stride_.step_size);
    }
    if (window < metric_windows && round_ % metric_interval() == 0)
      covariance_.add(after, dimension_);
    if (window_of(refined_) == window) return;
    // Later windows add to what the earlier ones found.
    const std::int64_t window_points = count_ * refining_rounds_ / (windows * metric_interval());
    const std::int64_t old_points =
        window_points * std::max<std::int64_t>(0, window - restart_windows) / 2;
    covariance_.update(result_.tuning.factor, static_cast<double>(4 * dimension_ + old_points));
    if (window < restart_windows) restart_stragglers();
  }

  /// By stochastic approximation, and in the end the mean of the last windows' sizes. Under HMC a
  /// trajectory that leaves the support says little of the step size, and divergences weigh
  /// heavily.
  void adapt_step_size(const ChainTable& totals, std::int64_t window) {
    const auto share = [&](int which) {
      double sum = 0;
      for (int chain = 0; chain < count_; ++chain) sum += totals(chain, which);
      return sum / static_cast<double>(count_ * round_steps_);
    };
    const double counted = settings_.hamiltonian() ? 1 - 0.9 * share(Layout::invalid) : 1;
    const double excess = share(Layout::accepted) / counted - settings_.target_acceptance -
                          std::min(0.3, 20 * share(Layout::divergent));
    stride_.step_size *= std::exp((window < metric_windows ? 1 : 0.4) * excess);
    if (settings_.hamiltonian())
      stride_.step_size = std::min(stride_.step_size, 1.5 * stride_.trajectory_length);
    if (window < windows - 4) return;
    divergences_ += share(Layout::divergent);
    log_steps_ += std::log(stride_.step_size);
    ++counted_steps_;
    if (refined_ < refining_rounds_) return;
    stride_.step_size = std::exp(log_steps_ / counted_steps_);
    if (divergences_ > 5e-4 * counted_steps_) stride_.refinement = 4;
  }

  /// The chains whose density is so much lower than the others' that a mode there would have to be
  /// e^5 times wider in every direction to matter.
  std::vector<int> stragglers() const {
    const double least = rough_quantile(row(Layout::log_density), 0.75) - 25 - 5.0 * dimension_;
    std::vector<int> chains;
    for (int chain = 0; chain < count_; ++chain) {
      if (state_(chain, Layout::log_density) < least) chains.push_back(chain);
    }
    return chains;
  }

  /// Moves them to where others are.
  void restart_stragglers() {
    const std::vector<int> behind = stragglers();
    int donor = 0;
    for (const int chain : behind) {
      do {
        donor = (donor + 1) % count_;
      } while (std::ranges::binary_search(behind, donor));
      for (int i = 0; i < settings_.model.layout.state_rows(); ++i)
        state_.set(chain, i, state_(donor, i));
    }
    result_.restarts += std::ssize(behind);
  }

  void hand_over() {
    if (!settings_.starts.one_each || settings_.chains <= count_)
      result_.starts = {positions(), "warm-up"};
  }

  /// Rounds between looks at the covariance, which for many parameters costs more than a round.
  std::int64_t metric_interval() const { return 1 + dimension_ / 64; }

  std::vector<double> row(int which) const {
    std::vector<double> values(count_);
    for (int chain = 0; chain < count_; ++chain) values[chain] = state_(chain, which);
    return values;
  }

  /// [chain][dimension]
  std::vector<double> positions(const std::function<bool(int)>& wanted = nullptr) const {
    std::vector<double> values;
    values.reserve(count_ * dimension_);
    for (int chain = 0; chain < count_; ++chain) {
      if (wanted && !wanted(chain)) continue;
      for (int i = 0; i < dimension_; ++i) values.push_back(state_(chain, Layout::position + i));
    }
    return values;
  }

  const SampleSettings& settings_;
  Chains& chains_;
  Preparation& result_;
  Stride& stride_;
  int dimension_;
  int count_;
  std::int64_t round_steps_;
  std::int64_t rounds_;  ///< Not counting those of later searches.

  std::int64_t round_ = 0;
  int searches_ = 0;
  Search search_;
  Tuning first_found_;
  std::int64_t refining_rounds_ = 0;
  std::int64_t refined_ = 0;
  // Sums over the rounds of the last windows.
  double log_steps_ = 0;
  double divergences_ = 0;
  int counted_steps_ = 0;
  ChainTable state_;
  Covariance covariance_;
  Jumps jumps_;
};

}  // namespace

std::unique_ptr<Task> make_pilot(const SampleSettings& settings, Chains& chains,
                                 Preparation& result) {
  return std::make_unique<Pilot>(settings, chains, result);
}

}  // namespace kiln::mc
