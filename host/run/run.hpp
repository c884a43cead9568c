#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/core/error.hpp"
#include "host/run/job.hpp"
#include "host/run/shard.hpp"

namespace kiln {

/// The command line that all tools share.
struct RunOptions {
  Path config;
  Path output;  ///< Empty: named after the config.
  std::vector<std::string> sets;
  std::vector<std::string> unsets;
  std::string backend = "auto";
  std::optional<int> device;
  std::optional<int> threads;
  Shard shard;
  double checkpoint_seconds = 600;
  bool check = false;
  bool overwrite = false;
  std::string command;
};

/// Takes a tool from its config to its result, alone or as one of several ranks.
ExitStatus run(const Tool& tool, const RunOptions& options);

}  // namespace kiln
