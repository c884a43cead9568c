#pragma once

#include "host/mc/model.hpp"

namespace kiln::mc {

/// Refuses, at its line, what reads well as mathematics or as Stan but means something else in C++.
/// Most of it would compile, and sample another posterior.
void refuse_slips(const Model& model);

}  // namespace kiln::mc
