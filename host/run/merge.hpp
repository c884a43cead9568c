#pragma once

#include <string>
#include <vector>

#include "host/run/destination.hpp"
#include "host/run/job.hpp"
#include "host/run/record.hpp"

namespace kiln {

/// All the shards of one job, in order.
class ShardSet {
 public:
  /// Refuses missing, repeated, damaged and foreign shards.
  explicit ShardSet(const std::vector<Path>& files);

  /// The record of the whole job: times and failures of all shards together.
  const RunRecord& record() const { return record_; }

  /// Writes the result, and prints its summary after `facts`.
  ExitStatus join(const Finish& finish, Destination& destination, const std::string& command,
                  Facts facts) const;

 private:
  std::vector<Path> files_;
  RunRecord record_;
};

struct MergeOptions {
  std::vector<Path> shards;
  Path output;
  std::vector<std::string> sets;  ///< Other paths for side files.
  bool overwrite = false;
  std::string command;
};

/// `kiln merge`.
ExitStatus merge(const std::vector<Tool>& tools, const MergeOptions& options);

}  // namespace kiln
