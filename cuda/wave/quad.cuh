#pragma once

#include <cuda_runtime.h>

namespace kiln::wave::gpu {

inline constexpr int lanes = 4;

/// Four nodes along x: what one thread updates, and moves with one 16-byte access.
struct alignas(16) Quad {
  float values[lanes];

  __device__ float& operator[](int lane) { return values[lane]; }
  __device__ float operator[](int lane) const { return values[lane]; }
};

/// Loads from an array that the kernel does not write.
__device__ inline Quad load_constant(const float* address) {
  const float4 loaded = __ldg(reinterpret_cast<const float4*>(address));
  return {loaded.x, loaded.y, loaded.z, loaded.w};
}

__device__ inline Quad load(const float* address) {
  return *reinterpret_cast<const Quad*>(address);
}

/// Stores values that are not read again in this step, and so should leave the cache first.
__device__ inline void store(float* address, const Quad& quad) {
  asm volatile("st.global.cs.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(address), "f"(quad[0]),
               "f"(quad[1]), "f"(quad[2]), "f"(quad[3])
               : "memory");
}

__device__ inline void prefetch(const float* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/// A quad's neighbours along x.
struct Row {
  Quad quads[3];

  __device__ const Quad& centre() const { return quads[1]; }
  /// The value `offset` nodes from a lane of the centre quad.
  __device__ float at(int lane, int offset) const {
    const int node = lanes + lane + offset;
    return quads[node / lanes][node % lanes];
  }
};

/// A quad's neighbours along y or z.
template <int Radius>
struct Column {
  Quad quads[2 * Radius + 1];

  __device__ float at(int lane, int offset) const { return quads[Radius + offset][lane]; }
};

}  // namespace kiln::wave::gpu
