#pragma once

#include <cstdint>

#include "host/run/backend.hpp"
#include "host/wave/schedule.hpp"
#include "host/wave/storage.hpp"

namespace kiln::wave {

/// That needs bulk copies and 200 KiB of shared memory in a block: Hopper and data-centre
/// Blackwell.
bool can_take_two_steps(const cuda::Device& gpu);

/// How a job trades memory for speed on one backend. None of it changes a bit of the result.
class Strategy {
 public:
  Strategy(const Settings& settings, const Schedule& schedule, const Backend& backend);

  Storage storage(int slab) const;
  /// The most that one process needs.
  double engine_bytes() const;
  double host_bytes() const;

  bool two_steps = false;
  std::int64_t segment_samples = 0;  ///< Of an imaging task's History.

 private:
  const Settings& settings_;
  const Schedule& schedule_;
  bool on_gpu_;
};

}  // namespace kiln::wave
