#pragma once

#include "host/run/destination.hpp"
#include "host/run/job.hpp"
#include "host/run/part.hpp"
#include "host/run/record.hpp"

// How every run ends, whether of one process, of ranks or of a merge.
namespace kiln {

/// Prints aligned lines to standard output.
void print_facts(const Facts& facts);

/// Finishes a part that holds all of its shard, publishes it, and returns the summary.
Facts complete(Part& part, RunRecord& record, const Finish& finish, Destination& destination);

/// Says that there is nothing to do, and returns the status of the run that did it.
ExitStatus report_finished(const Destination& destination, const RunRecord& record);

}  // namespace kiln
