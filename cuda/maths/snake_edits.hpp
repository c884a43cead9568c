#pragma once

#include "cuda/maths/snake_contour.hpp"

namespace kiln::snake {

enum class EditKind : std::uint8_t {
  move,   ///< A node goes to one of 8 places a step away.
  split,  ///< A long segment gets a node in its middle.
  drop,   ///< A node that is not worth its price goes.
};

/// What a node proposes in one phase.
struct Edit {
  Point via;
  Sums legs[2];
  Sums change;    ///< Of the polygon's sums.
  double profit;  ///< Zero where there is no proposal.
  bool accepted;
};

/// A team's working memory, for a polygon of up to `capacity` nodes.
struct Workspace {
  static constexpr int trials_per_node = 8;  ///< 8 places and 2 legs, for half the nodes at once.

  int capacity = 0;  ///< A multiple of Contour::run_nodes.
  Node* nodes = nullptr;
  Node* spare_nodes = nullptr;
  Edit* edits = nullptr;
  int* steps = nullptr;    ///< How far each node looks. At zero it rests.
  Sums* trials = nullptr;  ///< All zero between phases.
  Bounds* run_bounds = nullptr;
  int* run_counts = nullptr;
};

/// One kind of edit, offered to all nodes at once, or to the even or the odd ones.
template <EditKind Kind>
struct Phase {
  static constexpr bool moves = Kind == EditKind::move;
  static constexpr int places = moves ? 8 : 1;

  int parity = 0;
  int reach = 1;       ///< The longest step, or the longest segment that is not split.
  int finest = 1;      ///< The shortest step.
  double premium = 0;  ///< What an edit earns besides its gain.

  KILN_FORMULA int slots(int nodes) const { return moves ? (nodes + 1 - parity) / 2 : nodes; }
  KILN_FORMULA int node(int slot) const { return moves ? 2 * slot + parity : slot; }
  KILN_FORMULA bool includes(int node) const { return !moves || node % 2 == parity; }
};

struct PhaseTally {
  Sums change;
  Best best;
  int accepted = 0;
  int restless = 0;  ///< Nodes that have more to try.

  KILN_FORMULA PhaseTally operator+(const PhaseTally& b) const {
    return {change + b.change, best + b.best, accepted + b.accepted, restless + b.restless};
  }
};

/// A simple polygon and its gain, changed a phase at a time. Every thread holds a copy.
///
/// In a phase, each node sums its trial segments and proposes its best edit that crosses nothing.
/// Of two proposals that would cross each other, the lesser waits, so that any set of the rest
/// leaves the polygon simple. They are all made if together they gain, and else only the best is.
template <class Team>
class Editor {
 public:
  KILN_FORMULA Editor(Team& team, const PrefixSums& prefix, const Bounds& image,
                      const Criterion& criterion, const Workspace& space, int nodes)
      : contour{space.nodes, space.run_bounds, nodes},
        team_(team),
        prefix_(prefix),
        image_(image),
        criterion_(criterion),
        space_(space),
        spare_nodes_(space.spare_nodes) {
    team.each(space.capacity * Workspace::trials_per_node, [&](int i) { space.trials[i] = {}; });
    team.each_group(nodes, [&](int i) {
      const Sums onward =
          team.combine_group(prefix.along(contour.segment(i), team.lane(), Team::lanes));
      if (team.lane() != 0) return;
      contour.nodes[i].onward = onward;
      inside = inside + onward;
    });
    inside = team.combine(inside);
    gain = criterion.gain(inside);
    contour.measure_runs(team);
  }

  template <EditKind Kind>
  KILN_FORMULA PhaseTally run(const Phase<Kind>& phase) {
    const int slots = phase.slots(contour.count);
    // A few long segments are shared among the groups, by rows.
    const int shares = std::max(1, std::min(team_.groups() / slots, rows_hint / rows_per_share));
    team_.spread(slots * shares, rows_hint * Phase<Kind>::places,
                 [&](int task) { sum_trials(phase, task % slots, task / slots, shares); });
    shares > 1 ? team_.sync() : team_.sync_group();
    team_.each_group(slots, [&](int slot) { propose(phase, slot); });
    team_.sync();

    PhaseTally tally;
    team_.each_group(slots, [&](int slot) { judge(phase, phase.node(slot), tally); });
    tally = team_.combine(tally);
    if (tally.accepted > 0) commit(phase, tally);
    return tally;
  }

  KILN_FORMULA void wake_all(int step) {
    team_.each(contour.count, [&](int i) { space_.steps[i] = step; });
    team_.sync();
  }

  Contour contour;
  Sums inside;
  double gain = no_gain;
  int rows_hint = 1;  ///< The rows that a long segment spans. It affects only the speed.

 private:
  static constexpr int rows_per_share = 16;

  template <EditKind Kind>
  KILN_FORMULA int first_replaced(int node) const {
    return Kind == EditKind::split ? node : contour.previous(node);
  }

  template <EditKind Kind>
  KILN_FORMULA Detour detour(int node, Point via) const {
    return {contour.nodes[first_replaced<Kind>(node)].at, via,
            contour.nodes[contour.next(node)].at};
  }

  template <EditKind Kind>
  KILN_FORMULA bool is_active(const Phase<Kind>& phase, int node) const {
    if (Kind == EditKind::move) return space_.steps[node] > 0;
    return Kind == EditKind::drop || contour.segment(node).bounds().longer_side() > phase.reach;
  }

  template <EditKind Kind>
  KILN_FORMULA Detour trial(int node, int place) const {
    Detour way = detour<Kind>(node, contour.nodes[node].at);
    if (Kind == EditKind::drop) way.via = way.from;
    if (Kind == EditKind::split)
      way.via = {(way.from.x + way.to.x) / 2, (way.from.y + way.to.y) / 2};
    if (Kind == EditKind::move) {
      const int square = place < 4 ? place : place + 1;  // Of a 3 x 3 grid, without its middle.
      const int step = space_.steps[node];
      way.via = {std::clamp(way.via.x + (square % 3 - 1) * step, 0, image_.x1),
                 std::clamp(way.via.y + (square / 3 - 1) * step, 0, image_.y1)};
    }
    return way;
  }

  template <EditKind Kind>
  KILN_FORMULA void sum_trials(const Phase<Kind>& phase, int slot, int share, int shares) {
    constexpr int legs = 2 * Phase<Kind>::places;
    constexpr int lanes_per_leg = std::clamp(Team::lanes / legs, 1, 8);
    const int node = phase.node(slot);
    if (!is_active(phase, node)) return;
    for (int task = team_.lane(); task < legs * lanes_per_leg; task += Team::lanes) {
      const int leg = task % legs;
      const Sums sums = prefix_.along(trial<Kind>(node, leg / 2).leg(leg % 2),
                                      share * lanes_per_leg + task / legs, shares * lanes_per_leg);
      if (sums.count != 0) add_sums(team_, space_.trials[slot * legs + leg], sums);
    }
  }

  template <EditKind Kind>
  KILN_FORMULA bool crosses_contour(int node, const Detour& way) const {
    if (Kind != EditKind::drop && (way.via == way.from || way.leg(0).folds_at(way.to))) return true;
    return contour.any_near(team_, way.bounds(), [&](int i) {
      return i != node && i != first_replaced<Kind>(node) && way.clashes(contour.segment(i));
    });
  }

  /// Of contours around the same pixels, one that follows their edges is a little better, so that
  /// a box ends up with its four corners.
  template <EditKind Kind>
  KILN_FORMULA double profit(const Phase<Kind>& phase, int node, int place,
                             const Sums& change) const {
    constexpr double per_leg = 1e-9;
    if (Kind == EditKind::move && (change.count | change.values | change.squares) == 0) {
      return per_leg * (trial<Kind>(node, place).legs_along_axes() -
                        detour<Kind>(node, contour.nodes[node].at).legs_along_axes());
    }
    return criterion_.gain(inside + change) - gain + phase.premium;
  }

  template <EditKind Kind>
  KILN_FORMULA void propose(const Phase<Kind>& phase, int slot) {
    constexpr int places = Phase<Kind>::places;
    const int node = phase.node(slot);
    Edit& edit = space_.edits[node];
    if (!is_active(phase, node)) {
      if (team_.lane() == 0) edit.profit = 0;
      return;
    }
    Sums* legs = space_.trials + slot * 2 * places;
    Sums replaced = contour.nodes[node].onward;
    if (Kind != EditKind::split) replaced = replaced + contour.nodes[contour.previous(node)].onward;
    const auto change = [&](int place) { return legs[2 * place] + legs[2 * place + 1] - replaced; };

    Best best;
    for (unsigned refused = 0;; refused |= 1U << best.index) {
      best = {};
      for (int place = team_.lane(); place < places; place += Team::lanes) {
        if ((refused >> place & 1) != 0) continue;
        best = best + Best{profit(phase, node, place, change(place)), place};
      }
      best = team_.combine_group(best);
      if (best.score <= 0 || !crosses_contour<Kind>(node, trial<Kind>(node, best.index))) break;
    }
    team_.sync_group();
    if (team_.lane() == 0 && best.score > 0) {
      edit = {trial<Kind>(node, best.index).via,
              {legs[2 * best.index], legs[2 * best.index + 1]},
              change(best.index),
              best.score};
    } else if (team_.lane() == 0) {
      edit.profit = 0;
      const int shorter = space_.steps[node] / 2;
      if (Kind == EditKind::move) space_.steps[node] = shorter < phase.finest ? 0 : shorter;
    }
    team_.sync_group();
    for (int leg = team_.lane(); leg < 2 * places; leg += Team::lanes) legs[leg] = {};
  }

  /// Accepts a proposal unless a better one shares a segment with it, or would cross it.
  template <EditKind Kind>
  KILN_FORMULA void judge(const Phase<Kind>& phase, int node, PhaseTally& tally) {
    Edit& edit = space_.edits[node];
    const Best mine{edit.profit, node};
    bool accepted = mine.score > 0;
    if (accepted) {
      const Detour way = detour<Kind>(node, edit.via);
      const Bounds area = way.bounds().grown(Kind == EditKind::move ? phase.reach : 1);
      accepted = !contour.any_near(team_, area, [&](int i) {
        if (!phase.includes(i) || !Best{space_.edits[i].profit, i}.beats(mine)) return false;
        const bool adjacent = i == contour.next(node) || i == contour.previous(node);
        return (adjacent && Kind != EditKind::split) ||
               way.clashes(detour<Kind>(i, space_.edits[i].via));
      });
    }
    if (team_.lane() != 0) return;
    edit.accepted = accepted;
    if (accepted) tally = tally + PhaseTally{edit.change, mine, 1};
    if (Kind == EditKind::move && space_.steps[node] > 0) ++tally.restless;
  }

  template <EditKind Kind>
  KILN_FORMULA void commit(const Phase<Kind>& phase, PhaseTally& tally) {
    if (Kind == EditKind::split && contour.count + tally.accepted > space_.capacity) {
      tally.accepted = 0;
      return;
    }
    double new_gain = criterion_.gain(inside + tally.change);
    const bool together = new_gain - gain + phase.premium * tally.accepted > tally.best.score / 2;
    if (!together) {
      tally.change = space_.edits[tally.best.index].change;
      tally.accepted = 1;
      new_gain = criterion_.gain(inside + tally.change);
    }
    inside = inside + tally.change;
    gain = new_gain;
    const auto chosen = [&](int i) {
      return together ? space_.edits[i].accepted : i == tally.best.index;
    };
    if constexpr (Kind == EditKind::move) {
      team_.each(phase.slots(contour.count), [&](int slot) {
        if (chosen(phase.node(slot))) move_node(phase.node(slot));
      });
      team_.sync();
    } else {
      renumber<Kind>(chosen, tally.accepted);
    }
  }

  KILN_FORMULA void move_node(int node) {
    const Edit& edit = space_.edits[node];
    contour.nodes[contour.previous(node)].onward = edit.legs[0];
    contour.nodes[node] = {edit.via, edit.legs[1]};
    contour.grow_runs(team_, node, edit.via);
    team_.raise(space_.steps[contour.previous(node)], space_.steps[node]);
    team_.raise(space_.steps[contour.next(node)], space_.steps[node]);
  }

  /// Copies the nodes to the spare array, with the chosen ones split or dropped.
  template <EditKind Kind, class Chosen>
  KILN_FORMULA void renumber(const Chosen& chosen, int edits) {
    constexpr int added = Kind == EditKind::split ? 1 : -1;
    team_.each_group(contour.runs(), [&](int run) {
      int in_run = 0;
      for (int i = run * Contour::run_nodes; i < contour.run_end(run); i += Team::lanes) {
        const int node = i + team_.lane();
        in_run += count_bits(team_.ballot(node < contour.count && chosen(node)));
      }
      if (team_.lane() == 0) space_.run_counts[run] = in_run;
    });
    team_.sync();
    team_.each_group(contour.runs(), [&](int run) {
      int before = 0;
      for (int i = team_.lane(); i < run; i += Team::lanes) before += space_.run_counts[i];
      before = team_.combine_group(before);
      for (int i = run * Contour::run_nodes; i < contour.run_end(run); i += Team::lanes) {
        const int node = i + team_.lane();
        const unsigned flags = team_.ballot(node < contour.count && chosen(node));
        const int place = node + added * (before + count_bits(flags & ((1U << team_.lane()) - 1)));
        if (node < contour.count) copy_node<Kind>(chosen, node, spare_nodes_ + place);
        before += count_bits(flags);
      }
    });
    team_.sync();
    Node* const old = contour.nodes;
    contour.nodes = spare_nodes_;
    spare_nodes_ = old;
    contour.count += added * edits;
    contour.measure_runs(team_);
  }

  template <EditKind Kind, class Chosen>
  KILN_FORMULA void copy_node(const Chosen& chosen, int node, Node* target) const {
    Node copy = contour.nodes[node];
    if (Kind == EditKind::drop) {
      if (chosen(node)) return;
      if (chosen(contour.next(node))) copy.onward = space_.edits[contour.next(node)].legs[1];
    } else if (chosen(node)) {
      copy.onward = space_.edits[node].legs[0];
      target[1] = {space_.edits[node].via, space_.edits[node].legs[1]};
    }
    target[0] = copy;
  }

  Team& team_;
  const PrefixSums& prefix_;
  const Bounds& image_;
  const Criterion& criterion_;
  const Workspace& space_;
  Node* spare_nodes_;
};

}  // namespace kiln::snake
