#pragma once

#include <vector>

#include "host/run/job.hpp"

// The command lines. Each function is the whole of a main(), and returns the exit status.
namespace kiln {

int tool_main(const Tool& tool, int argc, char** argv);

/// `kiln`, which can merge the shards of these tools.
int kiln_main(const std::vector<Tool>& tools, int argc, char** argv);

}  // namespace kiln
