#pragma once

#include "cuda/maths/snake_team.hpp"

namespace kiln::snake {

struct Node {
  Point at;
  Sums onward;  ///< Of the segment to the next node.
};

/// A closed chain of nodes, with a box around each run of them, so that a search for crossings
/// skips most. A run's box also holds the node before it and the node after it.
struct Contour {
  static constexpr int run_nodes = 32;

  Node* nodes = nullptr;
  Bounds* run_bounds = nullptr;
  int count = 0;

  KILN_FORMULA int next(int i) const { return i + 1 < count ? i + 1 : 0; }
  KILN_FORMULA int previous(int i) const { return i > 0 ? i - 1 : count - 1; }
  KILN_FORMULA Segment segment(int i) const { return {nodes[i].at, nodes[next(i)].at}; }
  KILN_FORMULA int runs() const { return divide_up(count, run_nodes); }
  KILN_FORMULA int run_end(int run) const { return std::min((run + 1) * run_nodes, count); }

  template <class Team>
  KILN_FORMULA void measure_runs(Team& team) const {
    team.each(runs(), [&](int run) {
      Bounds bounds = Bounds{}.with(nodes[previous(run * run_nodes)].at);
      for (int i = run * run_nodes; i < run_end(run); ++i) bounds = bounds.with(nodes[i].at);
      run_bounds[run] = bounds.with(nodes[next(run_end(run) - 1)].at);
    });
    team.sync();
  }

  /// Makes room for a node that has moved. The boxes only grow, until they are measured again.
  template <class Team>
  KILN_FORMULA void grow_runs(Team& team, int node, Point at) const {
    const auto grow = [&](Bounds& bounds) {
      team.lower(bounds.x0, at.x);
      team.lower(bounds.y0, at.y);
      team.raise(bounds.x1, at.x);
      team.raise(bounds.y1, at.y);
    };
    grow(run_bounds[node / run_nodes]);
    for (const int neighbour : {previous(node), next(node)}) {
      if (neighbour / run_nodes != node / run_nodes) grow(run_bounds[neighbour / run_nodes]);
    }
  }

  /// Whether `test` holds for a node of a run that meets the area. A group's lanes share the work.
  template <class Team, class Test>
  KILN_FORMULA bool any_near(Team& team, const Bounds& area, const Test& test) const {
    bool found = false;
    for (int first = 0; first < runs(); first += Team::lanes) {
      const int mine = first + team.lane();
      unsigned near = team.ballot(mine < runs() && run_bounds[mine].meets(area));
      for (; near != 0; near &= near - 1) {
        const int run = first + lowest_bit(near);
        for (int i = run * run_nodes + team.lane(); i < run_end(run); i += Team::lanes) {
          found = found || test(i);
        }
      }
    }
    return team.ballot(found) != 0;
  }
};

/// A way from one node to a later one, in two segments. It is one segment if `via` is `from`.
struct Detour {
  Point from;
  Point via;
  Point to;

  KILN_FORMULA Bounds bounds() const { return Bounds{}.with(from).with(via).with(to); }
  KILN_FORMULA Segment leg(int i) const { return i == 0 ? Segment{from, via} : Segment{via, to}; }
  KILN_FORMULA int legs_along_axes() const {
    return (via.x == from.x || via.y == from.y ? 1 : 0) + (via.x == to.x || via.y == to.y ? 1 : 0);
  }

  KILN_FORMULA bool clashes(const Segment& other) const {
    if (!bounds().meets(other.bounds()) || other.from == other.to) return false;
    return (!(via == from) && clash(leg(0), other)) || clash(leg(1), other);
  }
  KILN_FORMULA bool clashes(const Detour& other) const {
    return clashes(other.leg(0)) || clashes(other.leg(1));
  }
};

}  // namespace kiln::snake
