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

/// Rows of /files, for consecutive signals.
class FileRows {
 public:
  /// `peak` is NaN if the signal has no samples to show, and `error` empty if all is well.
  void add(const Signal& signal, double peak, const std::string& error);
  void write(Sink& sink) &&;

 private:
  std::int64_t end_ = 0;
  std::vector<std::string> paths_;
  std::vector<double> peaks_;
  std::vector<std::string> statuses_;
};

/// Removes the samples of signals that failed on the way, and sums up the rest.
Outcome finish_result(const hdf5::File& result, const SideFiles& side_files);

}  // namespace kiln::resample
