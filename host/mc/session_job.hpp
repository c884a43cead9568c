#pragma once

#include "host/run/job.hpp"

namespace kiln::mc {

/// task = "sessions". The work items are blocks of sessions.
std::unique_ptr<Job> read_session_job(const Setting& config);

/// Turns the blocks' tallies into /summary.
Outcome summarise_sessions(const hdf5::File& result, const SideFiles& side_files);

}  // namespace kiln::mc
