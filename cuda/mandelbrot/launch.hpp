#pragma once

#include <cuda_runtime_api.h>

#include "cuda/maths/mandelbrot_scene.hpp"

// The Mandelbrot kernels. Each launch queues work on the stream and returns.
namespace kiln::mandelbrot::gpu {

/// Launches each kernel on nothing, which loads it.
void prepare(cudaStream_t stream);

/// Tries no proof unless `fewest_proofs` tiles are worth one. The counter must hold 0.
void launch_survey(const Scene& scene, Span tiles, int fewest_proofs, int* counter,
                   cudaStream_t stream);

void launch_sample(const Scene& scene, const Canvas& canvas, Span tiles, Span samples,
                   cudaStream_t stream);

void launch_develop(const Canvas& canvas, int values, int samples, cudaStream_t stream);

}  // namespace kiln::mandelbrot::gpu
