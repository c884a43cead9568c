#include "host/snake/seeds.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "cuda/maths/snake_start.hpp"
#include "host/snake/cpu_team.hpp"

namespace kiln::snake {

Survey::Survey(const Canvas& canvas, const Law& law)
    : box_(canvas.box()), law_(law), cells_(box_.width(), box_.height()), table_(cells_.size()) {
  cells_.table = table_.data();
  const LevelView levels = canvas.view();
  CpuTeam::spread(cells_.rows, levels.width * cells_.cell / 8 + 1, [&](int row) {
    const Bounds strip = cells_.in_pixels({0, row, cells_.columns, row + 1});
    for (int y = strip.y0; y < strip.y1; ++y) {
      RowSum sum;
      for (int column = 1, x = 0; column <= cells_.columns; ++column) {
        for (; x < std::min(column * cells_.cell, levels.width); ++x) {
          sum = sum + RowSum::of(levels.at(std::int64_t{y} * levels.width + x), no_level,
                                 law.is_gaussian());
        }
        cells_.at(column, row + 1) = cells_.at(column, row + 1) + sum.unpack(law.is_gaussian());
      }
    }
  });
  CpuTeam team;
  sum_columns(team, cells_);
}

double Survey::dispersion() const {
  CpuTeam team;
  std::vector<float> gains(most_block_pairs);
  return measure_dispersion(team, cells_, law_, gains.data());
}

/// The median over the first and last cells with data of each row and column.
double Survey::background_mean() const {
  std::vector<double> means;
  const auto walk_in = [&](int x, int y, int dx, int dy) {
    for (; cells_.all().holds({x, y, x + 1, y + 1}); x += dx, y += dy) {
      const Sums sums = cells_.in({x, y, x + 1, y + 1});
      if (sums.count > 0) return means.push_back(mean_of(sums));
    }
  };
  for (int y = 0; y < cells_.rows; ++y) {
    walk_in(0, y, 1, 0);
    walk_in(cells_.columns - 1, y, -1, 0);
  }
  for (int x = 0; x < cells_.columns; ++x) {
    walk_in(x, 0, 0, 1);
    walk_in(x, cells_.rows - 1, 0, -1);
  }
  std::ranges::sort(means);
  return means.empty() ? 0 : means[means.size() / 2];
}

Bounds Survey::in_image(const Bounds& cells) const {
  const Bounds box = cells_.in_pixels(cells);
  return {box_.x0 + box.x0, box_.y0 + box.y0, box_.x0 + box.x1, box_.y0 + box.y1};
}

std::vector<Seed> Survey::seeds(double least_gain) const {
  constexpr std::int64_t grain = 1 << 13;
  const double background = background_mean();
  const auto try_square = [&](const Bounds& box, int band, std::vector<Seed>& found) {
    const Bounds surround = box.grown(band).within(cells_.all());
    const Sums whole = cells_.in(surround);
    const Sums inside = cells_.in(box);
    const Criterion criterion(law_, whole);
    const double gain = criterion.gain(inside);
    if (gain < least_gain) return;
    const Sums outside = whole - inside;
    const double per_pixel =
        1 / static_cast<double>(inside.count) + 1 / static_cast<double>(outside.count);
    found.push_back(
        {in_image(box), in_image(surround), criterion.polarity(inside),
         std::abs(mean_of(inside) - background) > std::abs(mean_of(outside) - background),
         (std::sqrt(gain) - std::sqrt(least_gain)) * std::sqrt(per_pixel)});
  };

  std::vector<Seed> seeds;
  // Sides of 1, 2, 3, 4, 6, 8, 12 ... cells.
  for (unsigned side = 1; std::cmp_less(side, cells_.all().longer_side());
       side += std::max(std::bit_floor(side) / 2, 1U)) {
    const Squares squares(cells_, static_cast<int>(side));
    std::vector<std::vector<Seed>> pieces(divide_up<std::int64_t>(squares.count(), grain));
    parallel_for(squares.count(), grain, [&](std::int64_t begin, std::int64_t end) {
      for (auto i = static_cast<int>(begin); i < end; ++i) {
        try_square(squares[i], divide_up(static_cast<int>(side), 2), pieces[begin / grain]);
      }
    });
    for (const auto& piece : pieces) seeds.insert(seeds.end(), piece.begin(), piece.end());
  }
  return seeds;
}

Marks::Marks(const Bounds& box)
    : box_(box), grid_(box.width(), box.height()), least_sides_(grid_.all().pixels(), max_side) {}

Bounds Marks::in_cells(const Bounds& area) const {
  const Bounds in = area.within(box_);
  return {(in.x0 - box_.x0) / grid_.cell, (in.y0 - box_.y0) / grid_.cell,
          divide_up(in.x1 - box_.x0, grid_.cell), divide_up(in.y1 - box_.y0, grid_.cell)};
}

void Marks::mark(const Bounds& area, int seed_side) {
  const Bounds cells = in_cells(area);
  for (std::int64_t y = cells.y0; y < cells.y1; ++y) {
    for (std::uint16_t& side :
         std::span(&least_sides_[y * grid_.columns + cells.x0], cells.width())) {
      side = std::min<int>(side, seed_side / 2);
    }
  }
}

void Marks::mark(const Region& region, int seed_side) {
  for (const Span& span : region) mark({span.x0, span.y, span.x1, span.y + 1}, seed_side);
}

bool Marks::any_in(const Bounds& area) const {
  const Bounds cells = in_cells(area);
  for (std::int64_t y = cells.y0; y < cells.y1; ++y) {
    const std::span row(&least_sides_[y * grid_.columns + cells.x0], cells.width());
    if (std::ranges::min(row) < area.longer_side()) return true;
  }
  return false;
}

}  // namespace kiln::snake
