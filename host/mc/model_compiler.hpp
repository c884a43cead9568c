#pragma once

#include <string>

#include "host/mc/sample_settings.hpp"
#include "host/run/backend.hpp"

namespace kiln::mc {

/// The model and its sampler as a binary for the backend, in the fastest variant that compiles.
/// Refuses a model that has none, with the user's line.
std::string compile_model(const SampleSettings& settings, const Backend& backend);

/// Says what a line number of the compiled source, as in a Fault, is to the user.
std::string blame_line(const Model& model, int line, const std::string& complaint);

}  // namespace kiln::mc
