#pragma once

// Hamiltonian Monte Carlo (Neal, 2011) with jittered trajectories that are the same for all chains
// (Hoffman, Radul and Sountsov, 2021). The momentum is kept in the metric's coordinates, where it
// is standard normal.

#include "cuda/maths/mc_metropolis.hpp"

namespace kiln::mc {

class Hamiltonian : public Walkers {
 public:
  using StepNoise = Noise<1>;

  KILN_FORMULA Hamiltonian(const Launch& launch, Rows<Scalar> state)
      : Walkers(state), metric_(launch), stride_(launch.stride) {
    KILN_EACH(i, dimension) gradient_[i] = state[layout().gradient() + i];
  }

  /// A trajectory that meets a density or gradient that is not finite stops there and is rejected.
  /// If its energy had blown up it counts as divergent, and otherwise as invalid.
  KILN_FORMULA void step(auto& density, const StepNoise& noise, int /*slot*/, Word step) {
    const double length = stride_.trajectory_length * Stride::jitter(step);
    const double longest_step = stride_.step_size_at(step);
    const double needed = ceil(length / longest_step);
    const int leapfrogs = static_cast<int>(fmin(fmax(needed, 1), stride_.max_leapfrogs));
    Reals size = step_scale * Scalar(fmin(length / leapfrogs, longest_step));

    Reals point[dimension];
    Reals momentum[dimension];
    Reals gradient[dimension];
    KILN_EACH(i, dimension) {
      point[i] = position[i];
      momentum[i] = noise.normals[i];
      gradient[i] = gradient_[i];
    }
    const Reals first_kinetic = kinetic_energy(momentum);
    Reals reached = log_density;
    Truths alive = !Truths{};
    for (int leap = 0;; ++leap) {
      const bool half = leap == 0 || leap == leapfrogs;
      metric_.add_product<true>(gradient, half ? size * Scalar(0.5) : size, momentum,
                                density.members);
      if (leap == leapfrogs) break;
      metric_.add_product<false>(momentum, size, point, density.members);
      const Reals found = density(point, gradient);
      Reals all = found;
      KILN_EACH(i, dimension) all += gradient[i];
      alive = alive & finite_lanes(all);
      reached = alive ? found : reached;
      size = alive ? size : Reals{};
      KILN_EACH(i, dimension) gradient[i] = alive ? gradient[i] : Reals{};
    }

    const Reals gain = (reached - log_density) - (kinetic_energy(momentum) - first_kinetic);
    diverged = !(gain > -divergence_energy);
    count(divergent, diverged);
    count(invalid, !alive & !diverged);
    const Truths accepts = alive & (noise.log_uniforms[0] < gain);
    KILN_EACH(i, dimension) gradient_[i] = accepts ? gradient[i] : gradient_[i];
    move(accepts, point, reached);
  }

  KILN_FORMULA void store(Rows<Scalar> state, Rows<double> totals) const {
    Walkers::store(state, totals);
    KILN_EACH(i, dimension) state[layout().gradient() + i] = gradient_[i];
  }

 private:
  static constexpr Scalar divergence_energy = 1000;  ///< As in Stan.

  KILN_FORMULA static Reals kinetic_energy(const Reals* momentum) {
    Reals sum{};
    KILN_EACH(i, dimension) sum += momentum[i] * momentum[i];
    return sum * Scalar(0.5);
  }

  Metric metric_;
  Stride stride_;
  Reals gradient_[dimension];
};

}  // namespace kiln::mc
