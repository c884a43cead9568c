#pragma once

#include <string>
#include <vector>

#include "host/mc/sample_settings.hpp"
#include "host/run/job.hpp"

namespace kiln::mc {

/// Where the draws of one variable or statistic go.
struct DrawArray {
  std::string path;
  Shape shape;              ///< Of one draw.
  int first;                ///< Among the rows of a draw.
  std::int64_t chains;      ///< The first so many.
  std::int64_t stride = 1;  ///< Above 1 only for draws that are kept for the diagnostics alone.
};

/// The draws that quantiles, ESS and R-hat cover: every stride-th of the first chains.
struct Subset {
  std::int64_t chains;
  std::int64_t stride;
};

Subset diagnostic_subset(const SampleSettings& settings);
std::vector<DrawArray> draw_arrays(const SampleSettings& settings);

/// Adds the result's axes, arrays and attributes. What is under /tally is for summarise_chains().
void lay_out_result(const SampleSettings& settings, Plan& plan);

}  // namespace kiln::mc
