#include "host/mc/chain_block.hpp"

#include <cmath>
#include <cstring>
#include <numeric>

#include "host/core/parallel.hpp"
#include "host/core/stopwatch.hpp"
#include "host/run/sink.hpp"

namespace kiln::mc {
namespace {

/// A launch counts its events in float32, and a block's histogram counts in 32 bits.
constexpr std::int64_t max_launch_steps = 1 << 22;
constexpr std::int64_t max_launch_work = std::int64_t{1} << 35;
constexpr std::int64_t epoch_steps = std::int64_t{1} << 32;

}  // namespace

ChainBlock::ChainBlock(const SampleSettings& settings, Chains& chains,
                       const Preparation& preparation, std::int64_t draw_bytes, std::int64_t first,
                       int count)
    : settings_(settings),
      chains_(chains),
      preparation_(preparation),
      arrays_(draw_arrays(settings)),
      first_(first),
      count_(count) {
  const std::int64_t wanted = std::ranges::max(arrays_, {}, &DrawArray::chains).chains;
  recorded_ = static_cast<int>(std::clamp<std::int64_t>(wanted - first, 0, count));
  const std::int64_t slot_bytes =
      std::int64_t{recorded_} * settings.model.layout.draw_rows() * settings.scalar_bytes();
  most_slots_ = recorded_ > 0 ? draw_bytes / slot_bytes : max_launch_steps;
}

Progress ChainBlock::advance(Sink& sink, double seconds) {
  const Stopwatch slice;
  chains_.select(false, first_, count_);
  chains_.tune(preparation_.tuning);
  if (step_ == 0) chains_.start(preparation_.starts);
  double computing = 0;
  do {
    const std::int64_t before = step_;
    const std::int64_t steps =
        std::min({pace_.amount_for(seconds), max_launch_steps, max_launch_work / count_,
                  epoch_steps - (settings_.first_step + step_) % epoch_steps});
    const double taken = step_ < settings_.burn_in ? burn_in(steps) : sample(sink, steps);
    pace_.note(step_ - before, taken);
    computing += taken;
  } while (step_ < total_steps() && slice.seconds() < seconds / 2);
  if (step_ < total_steps()) {
    return {std::min(static_cast<double>(step_) / static_cast<double>(total_steps()), 1 - 1e-9),
            computing};
  }
  hand_in_chains(sink);
  hand_in_histograms(sink);
  if (first_ == 0) hand_in_tuning(sink);
  return {1, computing};
}

void ChainBlock::state(Archive& archive) {
  chains_.select(false, first_, count_);
  archive(step_, chains_);
}

double ChainBlock::burn_in(std::int64_t steps) {
  steps = std::min(steps, settings_.burn_in - step_);
  const double seconds = chains_.advance(settings_.first_step + step_, static_cast<int>(steps));
  step_ += steps;
  if (step_ == settings_.burn_in) chains_.clear(ChainArray::totals);
  return seconds;
}

double ChainBlock::sample(Sink& sink, std::int64_t steps) {
  const std::int64_t thin = settings_.thin;
  const std::int64_t done = step_ - settings_.burn_in;
  steps = std::min({steps, total_steps() - step_, most_slots_ * thin});
  const Drawing drawing{thin - done % thin, done / thin, recorded_,
                        static_cast<int>((done + steps) / thin - done / thin)};
  const double seconds =
      chains_.advance(settings_.first_step + step_, static_cast<int>(steps), &drawing);
  step_ += steps;
  for (const DrawArray& array : arrays_) {
    settings_.single ? store_draws<float>(sink, array, drawing)
                     : store_draws<double>(sink, array, drawing);
  }
  sink.add("/tally/seconds", std::vector{seconds});
  return seconds;
}

template <class T>
void ChainBlock::store_draws(Sink& sink, const DrawArray& array, const Drawing& drawing) {
  const std::int64_t chains = std::min<std::int64_t>(array.chains - first_, count_);
  const std::int64_t first_kept = divide_up(drawing.first_draw, array.stride);
  const std::int64_t kept =
      divide_up(drawing.first_draw + drawing.slots, array.stride) - first_kept;
  if (chains <= 0 || kept == 0) return;
  const std::int64_t size = element_count(array.shape);
  LargeVector<T> values(chains * drawing.slots * size);
  constexpr std::int64_t bytes = sizeof(T);
  chains_.fetch_draws(values.data(), bytes * array.first * drawing.slots * recorded_,
                      bytes * std::ssize(values));
  for (std::int64_t i = 0; array.stride > 1 && i < chains * kept; ++i) {
    const std::int64_t slot = (first_kept + i % kept) * array.stride - drawing.first_draw;
    std::memmove(&values[i * size], &values[(i / kept * drawing.slots + slot) * size],
                 bytes * size);
  }
  Shape shape = array.shape;
  shape.insert(shape.begin(), {chains, kept});
  Box box = Box::whole(shape);
  box.start[0] = first_;
  box.start[1] = first_kept;
  if (array.first > settings_.model.layout.values) {
    sink.put(array.path, box, std::vector<std::int8_t>(values.begin(), values.end()));
  } else {
    sink.put(array.path, box, std::move(values));
  }
}

void ChainBlock::hand_in_chains(Sink& sink) {
  const Layout& layout = settings_.model.layout;
  chains_.evaluate_exactly();
  const ChainTable state = chains_.fetch(ChainArray::state);
  const ChainTable totals = chains_.fetch(ChainArray::totals);
  const ChainTable moments = chains_.fetch(ChainArray::moments);
  const ChainTable sums = chains_.fetch(ChainArray::sums);
  // A width of 0 is for an array with one value a chain.
  const auto put = [&](const std::string& path, int width,
                       const std::function<double(int, int)>& value) {
    const int columns = std::max(width, 1);
    LargeVector<double> values(std::int64_t{count_} * columns);
    parallel_for(count_, 1 << 14, [&](std::int64_t begin, std::int64_t end) {
      for (auto chain = static_cast<int>(begin); chain < end; ++chain) {
        for (int i = 0; i < columns; ++i)
          values[std::int64_t{chain} * columns + i] = value(chain, i);
      }
    });
    sink.put(path, width == 0 ? Box{{first_}, {count_}} : Box{{first_, 0}, {count_, width}},
             std::move(values));
  };
  const auto draws = static_cast<double>(settings_.draws);
  const auto sum = [&](int chain, int i) {
    return sums(chain, i) + moments(chain, layout.tracked + i);
  };
  put("/chains/mean", layout.tracked,
      [&](int chain, int i) { return moments(chain, i) + sum(chain, i) / draws; });
  put("/chains/sd", layout.tracked, [&](int chain, int i) {
    const double scatter = sum(chain, layout.tracked + i) - sum(chain, i) * sum(chain, i) / draws;
    return std::sqrt(std::max(scatter, 0.0) / std::max(draws - 1, 1.0));
  });
  put("/chains/position", layout.dimension,
      [&](int chain, int i) { return state(chain, Layout::position + i); });
  if (layout.has_gradient)
    put("/chains/gradient", layout.dimension,
        [&](int chain, int i) { return state(chain, layout.gradient() + i); });
  put("/chains/rounding", 0, [&](int chain, int) {
    return state(chain, Layout::log_density) - totals(chain, Layout::trial_density);
  });
  put("/acceptance/rate", 0, [&](int chain, int) {
    return totals(chain, Layout::accepted) / (draws * static_cast<double>(settings_.thin));
  });

  for (const auto& [path, row] : {std::pair{"/acceptance/invalid", Layout::invalid},
                                  {"/acceptance/divergent", Layout::divergent}}) {
    std::uint64_t count = 0;
    for (int chain = 0; chain < count_; ++chain)
      count += static_cast<std::uint64_t>(totals(chain, row));
    sink.add(path, std::vector{count});
  }
}

void ChainBlock::hand_in_histograms(Sink& sink) {
  const std::vector<std::uint64_t> all = chains_.take_counts();
  for (const HistogramSettings& histogram : settings_.histograms) {
    const auto counts = std::span(all).subspan(histogram.bins.offset, histogram.size());
    const std::uint64_t outside =
        count_ * settings_.draws - std::reduce(counts.begin(), counts.end());
    sink.add("/histogram/" + histogram.name + "/counts", counts);
    sink.add("/histogram/" + histogram.name + "/outside", std::vector{outside});
  }
}

void ChainBlock::hand_in_tuning(Sink& sink) const {
  const Tuning& tuning = preparation_.tuning;
  const int dimension = settings_.model.layout.dimension;
  std::vector<double> factor(dimension * dimension);
  for (int row = 0; row < dimension; ++row)
    std::copy_n(&tuning.factor[row * (row + 1) / 2], row + 1, &factor[row * dimension]);
  sink.put("/tuning/factor", Box::whole({dimension, dimension}), std::move(factor));
  sink.put("/tuning/step_size", {}, std::vector{tuning.stride.step_size});
  sink.put("/tuning/restarts", {}, std::vector{preparation_.restarts});
  sink.put("/tuning/steps_taken", {}, std::vector{settings_.first_step + total_steps()});
  if (!settings_.hamiltonian()) return;
  sink.put("/tuning/trajectory_length", {}, std::vector{tuning.stride.trajectory_length});
  sink.put("/tuning/refinement", {}, std::vector{tuning.stride.refinement});
}

}  // namespace kiln::mc
