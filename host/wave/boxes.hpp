#pragma once

#include <vector>

#include "cuda/maths/wave_fields.hpp"

namespace kiln::wave {

NodeBox intersection(const NodeBox& a, const NodeBox& b);

/// The smallest box that holds both.
NodeBox hull(NodeBox a, const NodeBox& b);

/// At most six boxes that hold each node of `outer` once, but for those of `inner`.
std::vector<NodeBox> shell(NodeBox outer, const NodeBox& inner);

}  // namespace kiln::wave
