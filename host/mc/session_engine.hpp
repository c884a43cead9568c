#pragma once

#include <memory>

#include "cuda/maths/mc_session.hpp"
#include "cuda/runtime/memory.hpp"
#include "host/run/backend.hpp"

namespace kiln::mc {

/// Plays sessions into a table in its memory, and tallies the table.
class SessionEngine {
 public:
  virtual ~SessionEngine() = default;

  virtual Memory& memory() = 0;
  /// The fewest sessions that keep it busy.
  virtual int least_sessions() const = 0;
  /// Fills `count` rows from `first_row` on. Row 0 is session `base`.
  virtual void play(const SessionRules& rules, const SessionTable& table, DoubleWord base,
                    int first_row, int count) = 0;
  /// Sets the moments, and adds to the bins.
  virtual void tally(const SessionTable& table, int rows, int tiers, const SessionTally& tally) = 0;
};

std::unique_ptr<SessionEngine> make_session_engine(const Backend& backend);
std::unique_ptr<SessionEngine> make_gpu_session_engine(const cuda::Device& device);

}  // namespace kiln::mc
