#pragma once

// KILN_FORMULA marks a function that is inlined into CPU loops and GPU kernels alike.
// KILN_UNROLL marks a short loop that must be unrolled, so that its arrays live in registers.
#ifdef __CUDACC__
#define KILN_FORMULA __host__ __device__ __forceinline__
#else
#define KILN_FORMULA [[gnu::always_inline]] inline
#endif

#ifdef __CUDA_ARCH__
#define KILN_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define KILN_UNROLL
#else
#define KILN_UNROLL _Pragma("GCC unroll 16")
#endif

namespace kiln {

template <class Integer>
KILN_FORMULA constexpr Integer divide_up(Integer value, Integer divisor) {
  return (value + divisor - 1) / divisor;
}

template <class Integer>
KILN_FORMULA constexpr Integer round_up(Integer value, Integer multiple) {
  return divide_up(value, multiple) * multiple;
}

}  // namespace kiln
