#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "host/run/job.hpp"
#include "host/snake/labels.hpp"

namespace kiln::snake {

struct ImageResult {
  std::string error;
  Findings findings;
  Labelling labelling;
};

Bounds size_of(const Source& source);

void lay_out(const Settings& settings, Plan& plan);

/// The results of consecutive images.
void write_results(Sink& sink, const Settings& settings, std::int64_t first,
                   std::span<ImageResult> results);

/// Adds what needs the whole result, and sums it up.
Facts finish_tables(const hdf5::File& result);

}  // namespace kiln::snake
