#pragma once

#include <string>
#include <vector>

#include "host/core/setting.hpp"

namespace kiln {

/// The files that a list of glob patterns names, each once. Patterns keep their order, and the
/// matches of each are in natural order: frame2 comes before frame10. They become inputs of the
/// config. A pattern that matches nothing is refused.
std::vector<Path> read_file_list(const Setting& patterns);

/// For each input, its path below the inputs' common folder, put under `folder` and given the
/// extension. If two would then be the same, all keep their own extension before the new one.
std::vector<Path> mirror_paths(const std::vector<Path>& inputs, const Path& folder,
                               const std::string& extension);

}  // namespace kiln
