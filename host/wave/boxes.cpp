#include "host/wave/boxes.hpp"

namespace kiln::wave {

NodeBox intersection(const NodeBox& a, const NodeBox& b) {
  return {a[0].within(b[0]), a[1].within(b[1]), a[2].within(b[2])};
}

NodeBox hull(NodeBox a, const NodeBox& b) {
  if (volume(a) == 0 || volume(b) == 0) return volume(a) == 0 ? b : a;
  for (int axis = 0; axis < 3; ++axis)
    a[axis] = {std::min(a[axis].begin, b[axis].begin), std::max(a[axis].end, b[axis].end)};
  return a;
}

std::vector<NodeBox> shell(NodeBox outer, const NodeBox& inner) {
  const NodeBox hole = intersection(outer, inner);
  if (volume(hole) == 0) return {outer};
  // Peeling z first leaves the short rows of the x sides to as few nodes as can be.
  std::vector<NodeBox> sides;
  for (const int axis : {2, 1, 0}) {
    for (const NodeRange range : {NodeRange{outer[axis].begin, hole[axis].begin},
                                  NodeRange{hole[axis].end, outer[axis].end}}) {
      if (range.size() > 0) sides.emplace_back(outer)[axis] = range;
    }
    outer[axis] = hole[axis];
  }
  return sides;
}

}  // namespace kiln::wave
