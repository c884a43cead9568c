#pragma once

// Runs a group of chains, and takes each draw into the moments, the histograms and the record.

#include "cuda/maths/mc_metropolis.hpp"

namespace kiln::mc {

/// A histogram's axis, in the working precision.
struct Binning {
  Scalar low;
  Scalar high;
  Scalar bins_per_unit;
  Word last;

  KILN_FORMULA explicit Binning(const HistogramAxis& axis)
      : low(axis.low), high(axis.high), bins_per_unit(axis.bins_per_unit), last(axis.bins - 1) {}

  /// As in NumPy, the last bin includes its upper edge.
  KILN_FORMULA Truths holds(Reals value) const { return (value >= low) & (value <= high); }

  /// Means nothing for a value that it does not hold.
  KILN_FORMULA Lanes<Word> bin(Reals value) const {
    const auto bin = same_bits<Lanes<Word>>(convert<int>((value - low) * bins_per_unit));
    return bin < last ? bin : last;
  }
};

template <class Model>
class Recorder {
 public:
  KILN_FORMULA Recorder(const Launch& launch, int chain)
      : launch_(launch), chain_(chain), draw_(launch.first_draw) {
    if constexpr (few_moments) KILN_EACH(i, 3 * tracked_count) moments_[i] = stored_moments()[i];
  }

  /// Calls `count(histogram, bin)` for each chain and histogram whose range holds the draw.
  KILN_FORMULA void take(const Walkers& walkers, const typename Model::Bounds& bounds,
                         DoubleWord step, const auto& count) {
    Reals values[tracked_count];
    constrain<Model, Value>(bounds, walkers.position, values);
    const bool recorded = chain_ < launch_.recorded_chains;
    if (derived_count > 0 && (recorded || tracked_count > parameter_count)) {
      KILN_EACH_LANE(lane) derive(lane, step, values);
    }
    add_to_moments(values);
    Model::each_histogram([&](int histogram, int first, int second) {
      bin(launch_.histograms[histogram], values, first, second, count);
    });
    if (recorded) KILN_EACH_LANE(lane) record(walkers, values, lane);
    ++draw_;
  }

  KILN_FORMULA void store() const {
    if constexpr (few_moments) KILN_EACH(i, 3 * tracked_count) stored_moments()[i] = moments_[i];
  }

 private:
  static constexpr int derived_count = value_count - parameter_count;
  static constexpr bool few_moments = tracked_count <= 4;
  static constexpr Word recent_draws = 256;

  KILN_FORMULA Rows<Scalar> stored_moments() const {
    return {launch_.moments, layout().moment_rows(), chain_};
  }
  KILN_FORMULA Reals& moment(int row) {
    return few_moments ? moments_[row] : stored_moments()[row];
  }

  /// Where the variable whose values begin at `first` is recorded.
  KILN_FORMULA Scalar* place(int first, int size, int lane) const {
    int chain = chain_ + lane;
    // Keeps the addresses from being lifted out of the loop, where they would fill registers.
    asm volatile("" : "+r"(chain));
    const long long slots = launch_.slots;
    const long long draw = chain * slots + (draw_ - launch_.first_draw);
    return static_cast<Scalar*>(launch_.draws) + first * slots * launch_.recorded_chains +
           draw * size;
  }

  KILN_FORMULA void record(const Walkers& walkers, const Reals* values, int lane) const {
    if (lane > 0 && chain_ + lane >= launch_.recorded_chains) return;
    Model::each_variable([&](int first, int size) {
      if (first >= tracked_count) return;
      Scalar* target = place(first, size, lane);
      KILN_UNROLL_UP_TO(12, tracked_count)
      for (int i = 0; i < size; ++i) target[i] = lane_of(values[first + i], lane);
    });
    *place(value_count, 1, lane) = lane_of(walkers.log_density, lane);
    *place(value_count + 1, 1, lane) = lane_of(walkers.diverged, lane) != 0;
  }

  KILN_FORMULA void derive(int lane, DoubleWord step, Reals* values) const {
    constexpr bool few = derived_count <= 32;
    double near[few ? derived_count + 1 : 1];
    double* derived = few ? near : launch_.derived + 1LL * (chain_ + lane) * derived_count;
    double x[parameter_count];
    KILN_EACH(i, parameter_count) x[i] = lane_of(values[i], lane);
    KILN_EACH(i, derived_count) derived[i] = not_a_number();
    typename Model::template Code<double, true, false> code{{launch_.inputs, launch_.fault, 0}};
    code.kiln_generate({x}, derived, {launch_.seed, launch_.first_chain + chain_ + lane, step});
    KILN_EACH(i, tracked_count - parameter_count) {
      set_lane(values[parameter_count + i], lane, derived[i]);
    }
    Model::each_variable([&](int first, int size) {
      if (first < tracked_count || chain_ + lane >= launch_.recorded_chains) return;
      Scalar* target = place(first, size, lane);
      for (int i = 0; i < size; ++i) target[i] = derived[first - parameter_count + i];
    });
  }

  KILN_FORMULA void add_to_moments(const Reals* values) {
    if (__builtin_expect(draw_ % recent_draws == 0, 0)) {
      if (draw_ == 0) {
        KILN_EACH(i, tracked_count) moment(i) = values[i];
      } else if (Value::compensated) {
        move_to_sums();
      }
    }
    KILN_EACH(i, tracked_count) {
      const Reals offset = values[i] - moment(i);
      moment(tracked_count + i) += offset;
      moment(2 * tracked_count + i) += offset * offset;
    }
  }

  KILN_FORMULA void move_to_sums() {
    const Rows<double> sums(launch_.sums, layout().sum_rows(), chain_);
    KILN_EACH(i, 2 * tracked_count) {
      Reals& recent = moment(tracked_count + i);
      KILN_EACH_LANE(lane) sums.at(i, lane) += lane_of(recent, lane);
      recent = Reals{};
    }
  }

  /// `second` is -1 for a histogram of one variable.
  KILN_FORMULA void bin(const Histogram& histogram, const Reals* values, int first, int second,
                        const auto& count) const {
    const Binning rows(histogram.axes[0]);
    Truths inside = rows.holds(values[first]);
    Lanes<Word> bins = rows.bin(values[first]);
    if (second >= 0) {
      const Binning columns(histogram.axes[1]);
      inside = inside & columns.holds(values[second]);
      bins = bins * (columns.last + 1) + columns.bin(values[second]);
    }
    KILN_EACH_LANE(lane) {
      if (lane_of(inside, lane) && chain_ + lane < launch_.chains)
        count(histogram, lane_of(bins, lane));
    }
  }

  const Launch& launch_;
  int chain_;
  Word draw_;
  Reals moments_[few_moments ? 3 * tracked_count : 1];
};

/// Takes the launch's steps for the group of chains that begins at `chain`. All members of a team
/// take the same steps, and the first keeps the results.
template <class Model, class Team>
KILN_FORMULA void advance_chains(const Launch& launch, int chain, Team members, const auto& count) {
  using Sampler = typename Model::Sampler;
  constexpr int shared = Sampler::StepNoise::steps;
  const Rows<Scalar> state(launch.state, layout().state_rows(), chain);
  const Rows<double> totals(launch.totals, Layout::total_rows, chain);
  Density<Model, Team> density(launch, members);
  Sampler sampler(launch, state);
  Recorder<Model> recorder(launch, chain);

  // A launch may begin or end amid steps that share their noise. It skips the others.
  const auto first_step = static_cast<Word>(launch.first_step);
  Word noise_number = first_step / shared;
  int next_draw = launch.steps_to_draw - 1;
  for (int first = -static_cast<int>(first_step % shared); first < launch.steps; first += shared) {
    const typename Sampler::StepNoise noise(launch, launch.first_chain + chain, noise_number++);
    KILN_UNROLL
    for (int slot = 0; slot < shared; ++slot) {
      const int step = first + slot;
      if (static_cast<Word>(step) >= static_cast<Word>(launch.steps)) continue;
      sampler.step(density, noise, slot, first_step + step);
      if (step != next_draw) continue;
      next_draw += launch.thin;
      if (members.member == 0)
        recorder.take(sampler, density.bounds, launch.first_step + step, count);
    }
  }
  if (members.member != 0) return;
  sampler.store(state, totals);
  recorder.store();
}

}  // namespace kiln::mc
