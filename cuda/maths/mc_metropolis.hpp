#pragma once

// Random-walk Metropolis with a Gaussian proposal, and what every sampler keeps of a chain.

#include "cuda/maths/mc_metric.hpp"
#include "cuda/maths/mc_model.hpp"
#include "cuda/maths/mc_noise.hpp"

namespace kiln::mc {

/// A group of chains, as they stay in registers for a launch.
struct Walkers {
  Reals position[dimension];
  Reals log_density;
  Reals step_scale;
  Truths diverged{};
  /// Whole numbers, which the launch's length keeps exact.
  Reals accepted{};
  Reals invalid{};
  Reals divergent{};

  KILN_FORMULA explicit Walkers(Rows<Scalar> state)
      : log_density(state[Layout::log_density]), step_scale(state[Layout::step_scale]) {
    KILN_EACH(i, dimension) position[i] = state[Layout::position + i];
  }

  KILN_FORMULA static void count(Reals& counter, Truths events) {
    counter = events ? counter + 1 : counter;
  }

  KILN_FORMULA void move(Truths accepts, const Reals* proposed, Reals proposed_density) {
    KILN_EACH(i, dimension) position[i] = accepts ? proposed[i] : position[i];
    log_density = accepts ? proposed_density : log_density;
    count(accepted, accepts);
  }

  KILN_FORMULA void store(Rows<Scalar> state, Rows<double> totals) const {
    state[Layout::log_density] = log_density;
    KILN_EACH(i, dimension) state[Layout::position + i] = position[i];
    KILN_EACH_LANE(lane) {
      totals.at(Layout::accepted, lane) += lane_of(accepted, lane);
      totals.at(Layout::invalid, lane) += lane_of(invalid, lane);
      if (has_gradient) totals.at(Layout::divergent, lane) += lane_of(divergent, lane);
    }
  }
};

class Metropolis : public Walkers {
 public:
  /// In one or two dimensions a step needs less than one call of the generator.
  using StepNoise = Noise<dimension <= 2 ? 2 * dimension : 1>;

  KILN_FORMULA Metropolis(const Launch& launch, Rows<Scalar> state)
      : Walkers(state), metric_(launch), size_(step_scale * Scalar(launch.stride.step_size)) {}

  /// A density that is NaN or plus infinity is rejected, and counted.
  KILN_FORMULA void step(auto& density, const StepNoise& noise, int slot, Word /*step*/) {
    Reals proposed[dimension];
    KILN_EACH(i, dimension) proposed[i] = position[i];
    metric_.add_product<false>(noise.normals + slot * dimension, size_, proposed, density.members);
    const Reals proposed_density = density(proposed);
    const Truths valid = proposed_density < Scalar(infinity());
    count(invalid, !valid);
    move(valid & (noise.log_uniforms[slot] < proposed_density - log_density), proposed,
         proposed_density);
  }

 private:
  Metric metric_;
  Reals size_;
};

}  // namespace kiln::mc
