#pragma once

#include <string>

#include "host/mc/sample_settings.hpp"

namespace kiln::mc {

/// The lines of a model's piece n are numbered from (n + 1) times this, in the file `model_file`.
inline constexpr int piece_lines = 100'000;
inline constexpr std::string_view model_file = "kiln_model";

/// One of the ways to compile a model.
struct Variant {
  bool gpu = false;
  int lanes = 1;
  int team = 1;
  /// Metropolis with `real` as a bare double, which takes all that is valid C++.
  bool plain = false;
};

/// All that the compiler sees: the embedded headers, the model, and the entry points. It holds no
/// value of a constant, a bound or the data, but for those that size arrays.
std::string model_source(const SampleSettings& settings, const Variant& variant);

/// The rows of the longest sum that a team can share.
double shareable_rows(const Model& model);

}  // namespace kiln::mc
