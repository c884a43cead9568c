#include "cuda/mandelbrot/follow.cuh"
#include "cuda/mandelbrot/launch.hpp"
#include "cuda/runtime/check.hpp"

namespace kiln::mandelbrot::gpu {
namespace {

// A warp runs until its slowest sample ends, so it takes a compact 8 x 4 patch. A block holds its
// registers until its slowest warp ends, so blocks are small.
constexpr int warp_threads = 32;
constexpr int block_tiles = 2;
constexpr int block_threads = block_tiles * tile_pixels;
constexpr int resident_threads = 1024;

/// Marks the tiles that are worth a proof, and counts them.
__global__ void survey_kernel(const __grid_constant__ Scene scene, Span tiles, int* marked) {
  const int offset = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const bool wanted = offset < tiles.count;
  const int tile = tiles.first + offset;
  const Complex center = scene.raster.tile_center(tile);
  const unsigned limit = scene.survey_limit();
  const Escape escape = scene.deep ? follow(scene.perturbed, limit, center, wanted)
                                   : follow(scene.direct, limit, center, wanted);
  if (!wanted) return;
  const bool worth_proof = scene.is_worth_proof(tile, escape);
  scene.tile_inside[tile] = worth_proof;
  if (worth_proof) atomicAdd(marked, 1);
}

__global__ void prove_kernel(const __grid_constant__ Scene scene, Span tiles, const int* marked,
                             int fewest) {
  const int offset = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const int tile = tiles.first + offset;
  if (offset >= tiles.count || scene.tile_inside[tile] == 0) return;
  scene.tile_inside[tile] = *marked >= fewest && scene.prove_inside(tile);
}

/// The slowest orbits are most often near the middle of a picture, so its blocks start first.
__device__ unsigned block_from_middle() {
  const unsigned distance = (blockIdx.x + 1) / 2;
  return gridDim.x / 2 + (blockIdx.x % 2 == 0 ? distance : -distance);
}

template <class Method>
__global__ void __launch_bounds__(block_threads, resident_threads / block_threads)
    sample_kernel(Method method, Scene scene, Canvas canvas, Span tiles, int first_sample) {
  const int offset = static_cast<int>(block_from_middle() * block_tiles + threadIdx.y);
  const int tile = tiles.first + offset;
  const int sample = first_sample + static_cast<int>(blockIdx.y);
  const Pixel pixel = scene.raster.pixel(tile, static_cast<int>(threadIdx.x));
  if (offset >= tiles.count) return;
  const bool in_image = scene.raster.contains(pixel);
  const Escape escape = follow(method, scene.limit, scene.raster.sample_point(pixel, sample),
                               in_image && scene.tile_inside[tile] == 0);
  if (in_image) canvas.record(scene, pixel, sample, escape);
}

__global__ void develop_kernel(Canvas canvas, int values, int samples) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < values) canvas.rgb[i] = canvas.coloring.mean_srgb(canvas.light[i], samples);
}

}  // namespace

void prepare(cudaStream_t stream) {
  const Scene scene{.raster = {.width = 1}};
  survey_kernel<<<1, warp_threads, 0, stream>>>(scene, {}, nullptr);
  prove_kernel<<<1, 1, 0, stream>>>(scene, {}, nullptr, 0);
  sample_kernel<<<1, 1, 0, stream>>>(scene.direct, scene, {}, {}, 0);
  sample_kernel<<<1, 1, 0, stream>>>(scene.perturbed, scene, {}, {}, 0);
  develop_kernel<<<1, 1, 0, stream>>>({}, 0, 0);
  cuda::check(cudaGetLastError());
}

void launch_survey(const Scene& scene, Span tiles, int fewest_proofs, int* counter,
                   cudaStream_t stream) {
  const int blocks = divide_up(tiles.count, warp_threads);
  survey_kernel<<<blocks, warp_threads, 0, stream>>>(scene, tiles, counter);
  prove_kernel<<<blocks, warp_threads, 0, stream>>>(scene, tiles, counter, fewest_proofs);
  cuda::check(cudaGetLastError());
}

void launch_sample(const Scene& scene, const Canvas& canvas, Span tiles, Span samples,
                   cudaStream_t stream) {
  const dim3 blocks(divide_up(tiles.count, block_tiles), samples.count);
  const dim3 threads(tile_pixels, block_tiles);
  const auto launch = [&](const auto& method) {
    sample_kernel<<<blocks, threads, 0, stream>>>(method, scene, canvas, tiles, samples.first);
  };
  scene.deep ? launch(scene.perturbed) : launch(scene.direct);
  cuda::check(cudaGetLastError());
}

void launch_develop(const Canvas& canvas, int values, int samples, cudaStream_t stream) {
  constexpr int threads = 256;
  develop_kernel<<<divide_up(values, threads), threads, 0, stream>>>(canvas, values, samples);
  cuda::check(cudaGetLastError());
}

}  // namespace kiln::mandelbrot::gpu
