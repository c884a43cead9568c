#pragma once

#include <cstdint>
#include <future>

#include "cuda/runtime/memory.hpp"
#include "host/run/part.hpp"
#include "host/wave/settings.hpp"

// The layout of a result.
namespace kiln::wave {

/// Adds the axes and arrays to the plan.
void lay_out(const Settings& settings, Plan& plan);

void write_positions(Part& part, const Survey& survey, std::int64_t shot);

/// Has the writer copy a snapshot straight from the engine's memory, which must stay as it is until
/// the future is ready.
std::future<void> write_snapshot(Sink& sink, std::int64_t shot, std::int64_t snapshot,
                                 const SnapshotGrid& grid, Memory& memory, const float* values);

/// Adds /VTKHDF, which shows one shot's snapshots to ParaView and takes no space.
void add_paraview_group(const hdf5::File& result, std::int64_t shot);

}  // namespace kiln::wave
