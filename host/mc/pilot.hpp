#pragma once

#include <memory>

#include "host/mc/chains.hpp"
#include "host/run/job.hpp"

namespace kiln::mc {

/// What the chains of a run are given.
struct Preparation {
  Tuning tuning;
  Starts starts;
  std::int64_t restarts = 0;  ///< Of pilot chains that were left far behind.
};

/// Warm-up: adapts the tuning across a fixed set of chains, and leaves their last positions as the
/// starts of the others.
std::unique_ptr<Task> make_pilot(const SampleSettings& settings, Chains& chains,
                                 Preparation& result);

}  // namespace kiln::mc
