#pragma once

#include <cstdint>
#include <functional>

#include "host/core/parallel.hpp"

namespace kiln::resample {

/// The threads that work on one signal: all of them, or only the caller while the others have
/// signals of their own.
struct Crew {
  bool whole = true;

  int size() const { return whole ? thread_count() : 1; }

  /// As parallel_for, but idle threads sleep at once. OpenMP's spin between loops, and beside the
  /// threads that write the files, that doubles the time on a machine with few cores.
  void share(std::int64_t count, std::int64_t grain,
             const std::function<void(std::int64_t, std::int64_t)>& body) const;
};

}  // namespace kiln::resample
