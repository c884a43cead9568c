#pragma once

#include <string>

#include "host/io/item_array.hpp"
#include "host/resample/signal.hpp"
#include "host/run/job.hpp"

// The layout of the result.
namespace kiln::resample {

/// Adds the table of files to the plan.
void lay_out(Plan& plan);

ItemArray samples_array(const Signal& signal, ElementType type);

/// Fills the signal's row of that table. The peak is NaN if not all samples were computed.
void report_signal(Sink& sink, const Signal& signal, double peak, const std::string& error);

/// Removes the samples of signals that failed on the way, and sums up the rest.
Outcome finish_result(const hdf5::File& result, const SideFiles& side_files);

}  // namespace kiln::resample
