#pragma once

#include <cmath>

#include "cuda/maths/snake_team.hpp"

// What is learnt from boxes of cells before a snake runs: where to start, and how noisy sums are.
namespace kiln::snake {

/// Turns a table whose rows are summed from the left into a summed-area table.
template <class Team>
KILN_FORMULA void sum_columns(Team& team, const CellSums& cells) {
  team.each(cells.columns + 1, [&](int column) {
    // Reading a batch before writing it keeps several loads in flight.
    constexpr int batch = 8;
    Sums running;
    for (int first = 0; first <= cells.rows; first += batch) {
      Sums read[batch];
      KILN_UNROLL
      for (int i = 0; i < batch; ++i) read[i] = cells.at(column, std::min(first + i, cells.rows));
      KILN_UNROLL
      for (int i = 0; i < batch; ++i) {
        running = running + read[i];
        if (first + i <= cells.rows) cells.at(column, first + i) = running;
      }
    }
  });
  team.sync();
}

template <class Team>
KILN_FORMULA void fill_cells(Team& team, const PrefixSums& prefix, const CellSums& cells) {
  team.spread(cells.rows + 1, cells.columns * cells.cell, [&](int row) {
    for (int column = team.lane(); column <= cells.columns; column += Team::lanes) {
      const Bounds box = cells.in_pixels({0, row - 1, column, row});
      Sums sums;
      for (int y = box.y0; y < box.y1; ++y) sums = sums + prefix.left_of(box.x1, y);
      cells.at(column, row) = sums;
    }
  });
  team.sync();
  sum_columns(team, cells);
}

inline constexpr int most_block_pairs = 4096;

/// The pairs of neighbouring blocks on which the dispersion is measured.
class BlockPairs {
 public:
  KILN_FORMULA explicit BlockPairs(const CellSums& cells) {
    const std::int64_t pixels = cells.image.pixels();
    side_ = (pixels >= 512 * 512 ? 16 : pixels > 128 * 128 ? 8 : 4) / cells.cell;
    columns_ = divide_up(cells.columns, side_);
    blocks_ = std::int64_t{columns_} * divide_up(cells.rows, side_);
  }

  KILN_FORMULA int count() const {
    return static_cast<int>(std::min<std::int64_t>(2 * blocks_, std::int64_t{most_block_pairs}));
  }

  /// What telling the two blocks apart gains, or `no_gain` if one has no pixels.
  KILN_FORMULA double gain(const CellSums& cells, Law law, int pair) const {
    const std::int64_t block = pair / 2 * blocks_ / (count() / 2);
    const int x = static_cast<int>(block % columns_) * side_;
    const int y = static_cast<int>(block / columns_) * side_;
    const Bounds first{x, y, x + side_, y + side_};
    const Bounds both{x, y, first.x1 + pair % 2 * side_, first.y1 + (1 - pair % 2) * side_};
    law.polarity = Polarity::either;
    const Sums whole = cells.in(both.within(cells.all()));
    const Sums part = cells.in(first.within(cells.all()));
    return part.count < whole.count ? Criterion(law, whole).gain(part) : no_gain;
  }

 private:
  int side_;  ///< In cells.
  int columns_;
  std::int64_t blocks_;
};

/// How many times larger gains are, where there is nothing to find, than the law predicts: the
/// camera's gain for counts, one over the looks for speckle, the area over which noise is
/// correlated. It is read from the lower third of the gains of block pairs, which edges spare.
template <class Team>
KILN_FORMULA double measure_dispersion(Team& team, const CellSums& cells, const Law& law,
                                       float* gains) {
  const BlockPairs pairs(cells);
  int measured = 0;
  team.each(pairs.count(), [&](int pair) {
    const double gain = pairs.gain(cells, law, pair);
    gains[pair] = gain > no_gain ? static_cast<float>(gain) : HUGE_VALF;
    measured += gain > no_gain ? 1 : 0;
  });
  measured = team.combine(measured);

  // Bisection on a logarithmic scale, to 2%.
  constexpr double least = 1e-9;
  double low = least;
  double high = 1e12;
  for (int halving = 0; halving < 11; ++halving) {
    const double middle = sqrt(low * high);
    int below = 0;
    team.each(pairs.count(), [&](int pair) { below += gains[pair] < middle ? 1 : 0; });
    (3 * team.combine(below) > measured ? high : low) = middle;
  }
  constexpr int fewest_pairs = 24;
  if (measured < fewest_pairs || low == least) return 1;
  // Twice the gain follows chi-squared, with a degree of freedom for each parameter of the law.
  const double dispersion = high / (law.noise == Noise::gaussian ? 0.4055 : 0.0928);
  // The Gaussian laws measure their own scale. For the others, an estimate errs on the safe side.
  return law.is_gaussian() ? std::max(dispersion, 1.0)
                           : dispersion * (1 + 4 / sqrt(1.0 * measured));
}

/// The squares of one size that overlap by half, and cover the cells.
class Squares {
 public:
  KILN_FORMULA Squares(const CellSums& cells, int side)
      : all_(cells.all()),
        side_(side),
        stride_(divide_up(side, 2)),
        across_(divide_up(std::max(cells.columns - side, 0), stride_) + 1),
        down_(divide_up(std::max(cells.rows - side, 0), stride_) + 1) {}

  KILN_FORMULA int count() const { return across_ * down_; }
  KILN_FORMULA Bounds operator[](int index) const {
    const int x = index % across_ * stride_;
    const int y = index / across_ * stride_;
    return Bounds{x, y, x + side_, y + side_}.within(all_);
  }

 private:
  Bounds all_;
  int side_;
  int stride_;
  int across_;
  int down_;
};

/// The rectangles on a 16 x 16 grid, of which some are empty.
class GridRectangles {
 public:
  static constexpr int divisions = 16;

  KILN_FORMULA explicit GridRectangles(const CellSums& cells) : all_(cells.all()) {}

  KILN_FORMULA static int count() { return divisions * divisions * divisions * divisions; }
  KILN_FORMULA Bounds operator[](int index) const {
    const auto line = [&](int digit, int past, int length) {
      return ((index >> (4 * digit)) % divisions + past) * length / divisions;
    };
    return {line(0, 0, all_.x1), line(1, 0, all_.y1), line(2, 1, all_.x1), line(3, 1, all_.y1)};
  }

 private:
  Bounds all_;
};

KILN_FORMULA bool has_most_of_border(const Bounds& box, const Bounds& image) {
  const int along = box.width() * ((box.y0 == 0 ? 1 : 0) + (box.y1 == image.y1 ? 1 : 0)) +
                    box.height() * ((box.x0 == 0 ? 1 : 0) + (box.x1 == image.x1 ? 1 : 0));
  return along > image.width() + image.height();
}

/// The box that gains most: a rectangle of the coarse grid, or a square too small for that grid to
/// see. It is empty if no box splits the image.
template <class Team>
KILN_FORMULA Bounds find_start(Team& team, const CellSums& cells, const Criterion& criterion,
                               bool may_take_border) {
  double best_gain = no_gain;
  Bounds start{0, 0, 0, 0};
  const auto search = [&](const auto& boxes) {
    Best best;
    team.each(boxes.count(), [&](int index) {
      const Bounds box = boxes[index];
      if (box.width() <= 0 || box.height() <= 0) return;
      if (!may_take_border && has_most_of_border(cells.in_pixels(box), cells.image)) return;
      best = best + Best{criterion.gain(cells.in(box)), index};
    });
    best = team.combine(best);
    if (best.score <= best_gain) return;
    best_gain = best.score;
    start = cells.in_pixels(boxes[best.index]);
  };
  search(GridRectangles(cells));
  for (int side = 1; side * GridRectangles::divisions <= 2 * cells.all().longer_side(); side *= 2) {
    search(Squares(cells, side));
  }
  return start;
}

}  // namespace kiln::snake
