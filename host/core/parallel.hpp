#pragma once

#include <algorithm>
#include <cstdint>
#include <exception>

#include "host/core/machine.hpp"

namespace kiln {

/// Calls `body(begin, end)` on all threads for runs of at most `grain` indices below `count`.
/// The runs do not depend on the number of threads. An exception reaches the caller.
template <class Body>
void parallel_for(std::int64_t count, std::int64_t grain, const Body& body) {
  std::exception_ptr error;
#pragma omp parallel for schedule(dynamic) num_threads(thread_count()) if (count > grain)
  for (std::int64_t begin = 0; begin < count; begin += grain) {
    try {
      body(begin, std::min(begin + grain, count));
    } catch (...) {
#pragma omp critical(kiln_parallel_error)
      error = std::current_exception();
    }
  }
  if (error) std::rethrow_exception(error);
}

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
