#pragma once

#include "host/run/job.hpp"

namespace kiln::mc {

/// task = "sample". The work items are blocks of chains.
std::unique_ptr<Job> read_sample_job(const Setting& config);

/// Writes /summary, and warns of chains that have not converged.
Outcome summarise_chains(const hdf5::File& result, const SideFiles& side_files);

}  // namespace kiln::mc
