#pragma once

#include "cuda/maths/snake_edits.hpp"
#include "cuda/maths/snake_start.hpp"

// Keeps a loop with a long body from being unrolled.
#ifdef __CUDA_ARCH__
#define KILN_ROLLED _Pragma("unroll 1")
#else
#define KILN_ROLLED
#endif

namespace kiln::snake {

/// What one snake is asked to do.
struct FitOptions {
  Law law;
  int start_nodes = 0;    ///< None: the best box is the start.
  int longest = 8;        ///< The longest segment allowed at first.
  double node_price = 1;  ///< In nats, at a dispersion of 1.
  double dispersion = 0;  ///< Zero: measure it.
};

struct FitSummary {
  int nodes = 0;  ///< None if nothing splits the image.
  Sums inside;
  Sums whole;
  double gain = 0;
  double dispersion = 1;
};

/// One snake's options and arrays, in its engine's memory.
struct FitTask {
  FitOptions options;
  LevelView levels;
  PrefixSums prefix;
  CellSums cells;
  float* block_gains = nullptr;
  Workspace space;
  Point* polygon = nullptr;  ///< The start, and then the result.
  FitSummary* summary = nullptr;
};

/// Moves even and odd nodes in turn. Each halves its step when it finds nothing better, rests when
/// the step is below the finest, and is woken when a neighbour moves.
template <class Team>
KILN_FORMULA void converge(Editor<Team>& editor, int reach, int finest, double least_gain) {
  constexpr int most_phases = 200;
  editor.wake_all(reach);
  for (int phase = 0, quiet = 0; phase < most_phases && quiet < 2; ++phase) {
    const Phase<EditKind::move> moves{phase % 2, reach, finest, -least_gain};
    quiet = editor.run(moves).restless == 0 ? quiet + 1 : 0;
  }
}

template <class Team>
KILN_FORMULA void split_long_segments(Editor<Team>& editor, int longest) {
  constexpr double whatever_it_costs = 1e30;
  while (
      editor.run(Phase<EditKind::split>{.reach = longest, .premium = whatever_it_costs}).accepted >
      0) {
  }
  editor.rows_hint = longest;
}

/// Of two neighbours, the one worth less goes first, so corners outlast the nodes beside them.
template <class Team>
KILN_FORMULA void prune(Editor<Team>& editor, double price) {
  const std::int64_t rows = std::int64_t{editor.rows_hint} * editor.contour.count;
  KILN_ROLLED
  for (int quarters = 1; quarters <= 4; quarters *= 2) {
    while (editor.run(Phase<EditKind::drop>{.premium = price * quarters / 4}).accepted > 0) {
    }
  }
  editor.rows_hint =
      static_cast<int>(std::min<std::int64_t>(rows / editor.contour.count, max_side));
}

/// Splits, converges, prunes and converges again, for as long as that pays. With `settle`, the
/// nodes converge once before they get any more.
template <class Team>
KILN_FORMULA void refine_level(Editor<Team>& editor, int longest, int reach, double price,
                               bool settle) {
  constexpr int most_rounds = 6;
  // In prices of a node: what a move must gain, and what a round must for each node.
  constexpr double least_move = 1e-3;
  constexpr double least_round = 0.1;
  const auto worth = [&] { return editor.gain - price * editor.contour.count; };
  const int finest = std::max(longest / 32, 1);
  KILN_ROLLED
  for (int round = 0; round < most_rounds; ++round) {
    const double before = worth();
    // As a loop, so that a kernel holds one copy of converge.
    KILN_ROLLED
    for (int pass = settle && round == 0 ? 0 : 1; pass < 3; ++pass) {
      if (pass == 1) split_long_segments(editor, longest);
      if (pass == 2) prune(editor, price);
      converge(editor, reach, pass == 0 ? 1 : finest, least_move * price);
    }
    if (worth() < before + price * (1 + least_round * editor.contour.count)) return;
  }
}

/// Halves the longest allowed segment down to a few pixels.
template <class Team>
KILN_FORMULA void refine(Editor<Team>& editor, int first_longest, double price) {
  // Long steps between short segments get into inlets with narrow mouths.
  const int probe = std::min(first_longest / 8, 32);
  editor.rows_hint = first_longest;
  for (int longest = first_longest;; longest /= 2) {
    const int reach = std::max({longest / 2, longest == 8 ? probe : 0, 2});
    refine_level(editor, longest, reach, price, longest == first_longest);
    // Shorter segments would fit only noise, unless a patch of their size is worth a node.
    const int patch = longest > 8 ? longest * longest / 4 : 4;
    if (longest <= 2 || editor.gain * patch < price * static_cast<double>(editor.inside.count)) {
      return prune(editor, price);
    }
  }
}

/// The whole snake, from prefix sums to polygon.
template <class Team>
KILN_FORMULA void fit_snake(Team& team, const FitTask& task) {
  const FitOptions& options = task.options;
  fill_cells(team, task.prefix, task.cells);
  FitSummary summary{.nodes = options.start_nodes,
                     .whole = task.cells.in(task.cells.all()),
                     .dispersion = options.dispersion};
  if (options.dispersion == 0) {
    summary.dispersion = measure_dispersion(team, task.cells, options.law, task.block_gains);
  }
  const Criterion criterion(options.law, summary.whole);
  Bounds box;
  if (options.start_nodes == 0) {
    box = find_start(team, task.cells, criterion, options.law.polarity != Polarity::either);
    summary.nodes = box.width() > 0 ? 4 : 0;
  }
  if (summary.nodes > 0) {
    team.each(summary.nodes, [&](int i) {
      task.space.nodes[i].at = options.start_nodes > 0 ? task.polygon[i] : box.corner(i);
    });
    team.sync();
    Editor editor(team, task.prefix, task.cells.image, criterion, task.space, summary.nodes);
    // A smooth image has a vast dispersion, which says little about the noise along an edge.
    constexpr double most_for_gaussian = 4;
    const double scale = options.law.is_gaussian() && summary.dispersion > most_for_gaussian
                             ? most_for_gaussian
                             : summary.dispersion;
    if (editor.gain > no_gain) refine(editor, options.longest, options.node_price * scale);
    summary.nodes = editor.gain > no_gain ? editor.contour.count : 0;
    summary.inside = editor.inside;
    summary.gain = editor.gain;
    team.each(summary.nodes, [&](int i) { task.polygon[i] = editor.contour.nodes[i].at; });
  }
  if (team.leads()) *task.summary = summary;
}

}  // namespace kiln::snake
