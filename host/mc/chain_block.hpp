#pragma once

#include <vector>

#include "host/mc/pace.hpp"
#include "host/mc/pilot.hpp"
#include "host/mc/sample_layout.hpp"

namespace kiln::mc {

/// Takes a run of chains through their burn-in and their draws. Each launch's draws go straight to
/// the sink, so a checkpoint holds only the chains' state.
class ChainBlock final : public Task {
 public:
  ChainBlock(const SampleSettings& settings, Chains& chains, const Preparation& preparation,
             std::int64_t draw_bytes, std::int64_t first, int count);

  Progress advance(Sink& sink, double seconds) override;
  void state(Archive& archive) override;

 private:
  std::int64_t total_steps() const { return settings_.burn_in + settings_.draws * settings_.thin; }
  /// Each takes at most so many steps, and returns the engine's seconds.
  double burn_in(std::int64_t steps);
  double sample(Sink& sink, std::int64_t steps);
  template <class T>
  void store_draws(Sink& sink, const DrawArray& array, const Drawing& drawing);
  void hand_in_chains(Sink& sink);
  void hand_in_histograms(Sink& sink);
  void hand_in_tuning(Sink& sink) const;

  const SampleSettings& settings_;
  Chains& chains_;
  const Preparation& preparation_;
  std::vector<DrawArray> arrays_;
  std::int64_t first_;
  int count_;
  int recorded_ = 0;
  std::int64_t most_slots_;
  Pace pace_;

  std::int64_t step_ = 0;
};

}  // namespace kiln::mc
