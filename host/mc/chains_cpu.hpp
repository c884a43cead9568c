#pragma once

// The CPU's entry points around a model. The system's compiler builds this after the model's
// source, which defines Model.

#include "cuda/maths/mc_chain.hpp"
#include "cuda/maths/mc_start.hpp"

namespace kiln::mc {

extern "C" void kiln_start(const Launch& launch, int first, int end, DoubleWord* /*counts*/) {
  for (int chain = first; chain < end; ++chain) start_chain<Model>(launch, chain);
}

extern "C" [[gnu::flatten]] void kiln_advance(const Launch& shared, int first, int end,
                                              DoubleWord* counts) {
  const Launch launch = shared;  // The compiler knows that no store can change a copy.
  const auto count = [&](const Histogram& histogram, int bin) { ++counts[histogram.offset + bin]; };
  for (int chain = first; chain < end; chain += lanes) {
    advance_chains<Model>(launch, chain, Alone{}, count);
  }
}

}  // namespace kiln::mc
