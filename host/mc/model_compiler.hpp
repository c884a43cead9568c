#pragma once

#include <string>
#include <vector>

#include "host/mc/sample_settings.hpp"
#include "host/run/backend.hpp"

namespace kiln::mc {

/// The first has kiln_start, and the last kiln_advance.
using Binaries = std::vector<std::string>;

/// The model and its sampler for the backend, in the fastest variant that compiles.
/// Refuses a model that has none, with the user's line.
Binaries compile_model(const SampleSettings& settings, const Backend& backend);

/// Says what a line number of the compiled source, as in a Fault, is to the user.
std::string blame_line(const Model& model, int line, const std::string& complaint);

}  // namespace kiln::mc
