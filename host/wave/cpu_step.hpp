#pragma once

#ifdef __SSE__
#include <pmmintrin.h>
#endif

#include "cuda/maths/wave_fields.hpp"

namespace kiln::wave {

/// Rows are stepped in whole multiples of this many nodes.
inline constexpr int cpu_lanes = 8;

/// Engine::step, on all threads. The fields need a halo of zeros on every side.
/// Ahead of a wavefront the field fades through denormal numbers, which are a hundred times slower.
class FlushDenormals {
#ifdef __SSE__
 public:
  FlushDenormals() { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals() { _mm_setcsr(saved_); }

 private:
  unsigned saved_ = _mm_getcsr();
#endif
};

void step_on_cpu(const Step& step, const NodeBox& box);

}  // namespace kiln::wave
