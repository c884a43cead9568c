#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <span>

#include "cuda/maths/wave_fields.hpp"
#include "cuda/maths/wave_imaging.hpp"
#include "cuda/maths/wave_points.hpp"
#include "cuda/maths/wave_volume.hpp"

// The wave solver's kernels. Each call queues work on the stream and returns.
namespace kiln::wave::gpu {

/// Loads the step kernel that these settings need, and returns how many of its blocks run at once.
int prepare_step(int radius, bool sponge, int multiprocessors);

void launch_step(const Step& step, std::span<const NodeBox> boxes, int resident_blocks,
                 cudaStream_t stream);

/// Loads the two-step kernel, on a device that has room for it. False if this build has none.
bool prepare_two_steps(int radius, bool sponge);

/// Trims a box's sides where they would just begin another row of the two-step kernel's windows.
NodeBox fit_two_steps(const Step& step, NodeBox box);

/// How a two-step pass is dealt out to blocks. No choice changes the result.
struct PassShape {
  /// In planes. Longer chunks repeat fewer of their neighbours' planes, but drift apart, and then
  /// miss each other's halos in L2.
  int longest_chunk;
  /// Starting the first window at x = 0 may save one, but the stores then split memory sectors.
  bool flush_x;
};

void launch_two_steps(const Step& step, const NodeBox& box, float* after_next, PassShape shape,
                      int multiprocessors, cudaStream_t stream);

/// Loads the kernels for points now, and not inside the first step.
void prepare_points();

void launch_inject(const Injection& injection, const float* amplitudes, float* pressure,
                   cudaStream_t stream);

void launch_sample(const GridPoint* points, std::int64_t count, const float* pressure,
                   const Layout& layout, float* samples, cudaStream_t stream);

void launch_fill_courant(const GridModel& model, const NodeBox& box, const Layout& layout,
                         float* courant_squared, cudaStream_t stream);

void launch_accumulate(const SnapshotGrid& grid, float weight, const float* pressure,
                       const Layout& layout, float* snapshot, cudaStream_t stream);

void launch_record(const Step& step, Blend blend, float* target, cudaStream_t stream);

void launch_correlate(const Step& step, const Correlation& correlation,
                      std::span<const NodeBox> boxes, cudaStream_t stream);

}  // namespace kiln::wave::gpu
