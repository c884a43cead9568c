#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include "host/core/machine.hpp"

namespace kiln {

/// Calls `body(begin, end)` on all threads for runs of at most `grain` indices below `count`.
/// The runs do not depend on the number of threads. The earliest run's exception reaches the
/// caller, and later runs may then be left out.
///
/// Loops that several threads start at once share one set of helpers. A loop inside a loop of
/// several runs stays on its thread.
void parallel_for(std::int64_t count, std::int64_t grain,
                  const std::function<void(std::int64_t, std::int64_t)>& body);

/// Below thread_count(), and different for all runs of one loop that are under way at once.
int thread_index();

/// The threads that a loop would get if this thread started it now.
int loop_threads();

/// While it lives, its thread's loops stay on that thread: the others have work of their own.
class SerialLoops {
 public:
  SerialLoops();
  SerialLoops(const SerialLoops&) = delete;
  SerialLoops& operator=(const SerialLoops&) = delete;
  ~SerialLoops();
};

}  // namespace kiln

// Compiles a function, with all that it calls, for each vector instruction set, and picks one when
// the program starts.
#if defined(__x86_64__) && !defined(__clang__)
#define KILN_VECTORISED \
  [[gnu::flatten, gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define KILN_VECTORISED [[gnu::flatten]]
#endif

// Promises that no turn of the next loop reads what another writes, so that it can be vectorised.
#ifdef __clang__
#define KILN_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define KILN_INDEPENDENT _Pragma("GCC ivdep")
#endif
