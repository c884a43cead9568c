#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include <array>
#include <cstdint>
#include <stdexcept>

#include "cuda/maths/wave_fields.hpp"
#include "cuda/runtime/check.hpp"

// Bulk tensor copies, from compute capability 9.0: one thread asks for a rectangle of a plane, and
// the hardware brings it to shared memory, with zeros wherever it overhangs the grid.
namespace kiln::wave::gpu {

/// Describes a field to the copy engine, for rectangles of this size.
inline CUtensorMap map_field(const float* field, const Step& step, int width, int height) {
  static const auto encode = [] {
    constexpr unsigned since_version = 12000;
    void* function = nullptr;
    cuda::check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, since_version,
                                                 cudaEnableDefault));
    return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(function);
  }();
  const std::array<cuuint64_t, 3> nodes{static_cast<cuuint64_t>(step.nodes[0]),
                                        static_cast<cuuint64_t>(step.nodes[1]),
                                        static_cast<cuuint64_t>(step.nodes[2])};
  const std::array<cuuint64_t, 2> strides{step.layout.row * sizeof(float),
                                          step.layout.plane * sizeof(float)};
  const std::array<cuuint32_t, 3> rectangle{static_cast<cuuint32_t>(width),
                                            static_cast<cuuint32_t>(height), 1};
  const std::array<cuuint32_t, 3> every_node{1, 1, 1};
  CUtensorMap map{};
  if (encode(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 3,
             const_cast<float*>(field + step.layout.origin), nodes.data(), strides.data(),
             rectangle.data(), every_node.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
             CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
             CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) != CUDA_SUCCESS) {
    throw std::runtime_error("GPU error: the driver cannot map a field for bulk copies");
  }
  return map;
}

/// A barrier in shared memory that opens when the bytes of some copies have come, turn after turn.
class Arrival {
 public:
  __device__ void initialise() {
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(address(this)) : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }

  __device__ void expect(unsigned bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(address(this)),
                 "r"(bytes)
                 : "memory");
  }

  __device__ void request(void* target, const CUtensorMap& field, int x, int y, int z) {
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes "
        "[%0], [%1, {%2, %3, %4}], [%5];" ::"r"(address(target)),
        "l"(&field), "r"(x), "r"(y), "r"(z), "r"(address(this))
        : "memory");
  }

  __device__ void wait(unsigned turn) {
    while (!is_open(turn)) {
    }
  }

 private:
  __device__ bool is_open(unsigned turn) {
    unsigned open = 0;
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
        : "=r"(open)
        : "r"(address(this)), "r"(turn % 2)
        : "memory");
    return open != 0;
  }

  __device__ static unsigned address(const void* pointer) {
    return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
  }

  [[maybe_unused]] std::uint64_t state_;
};

}  // namespace kiln::wave::gpu
