#pragma once

// The random numbers of one draw's derived quantities, with Stan's names and order of arguments.
// Arguments that make no distribution give NaN.

#include "cuda/maths/mc_array.hpp"

namespace kiln::mc {

class Variates {
 public:
  KILN_FORMULA Variates(DoubleWord seed, DoubleWord chain, DoubleWord step)
      : seed_(seed), chain_(chain), step_(step) {}

  double uniform_rng(double lower, double upper) { return scaled(lower, upper - lower, unit()); }
  double std_normal_rng() {
    const double radius = sqrt(-2 * log(unit()));
    return radius * cos(half_turn * unit());
  }
  double normal_rng(double mu, double sigma) { return scaled(mu, sigma, std_normal_rng()); }
  double lognormal_rng(double mu, double sigma) { return exp(normal_rng(mu, sigma)); }
  double cauchy_rng(double mu, double sigma) {
    return scaled(mu, sigma, tan(half_turn * (unit() - 0.5)));
  }
  double student_t_rng(double nu, double mu, double sigma) {
    return normal_rng(mu, sigma * sqrt(nu / chi_square_rng(nu)));
  }
  double double_exponential_rng(double mu, double sigma) {
    const double u = 2 * unit() - 1;
    return scaled(mu, sigma, u < 0 ? log(-u) : -log(u));
  }
  double logistic_rng(double mu, double sigma) { return scaled(mu, sigma, logit(unit())); }
  double exponential_rng(double rate) { return scaled(0, 1 / rate, -log(unit())); }
  double gamma_rng(double shape, double rate) {
    return scaled(0, 1 / rate, exp(log_of_gamma(shape)));
  }
  double inv_gamma_rng(double shape, double scale) { return 1 / gamma_rng(shape, scale); }
  double chi_square_rng(double nu) { return gamma_rng(nu / 2, 0.5); }
  double weibull_rng(double shape, double scale) {
    return shape > 0 ? scaled(0, scale, pow(-log(unit()), 1 / shape)) : not_a_number();
  }
  double beta_rng(double a, double b) {
    const double first = log_of_gamma(a);
    return inv_logit(first - log_of_gamma(b));
  }

  double bernoulli_rng(double p) { return p >= 0 && p <= 1 ? unit() < p : not_a_number(); }
  double bernoulli_logit_rng(double logit) { return bernoulli_rng(inv_logit(logit)); }

  /// The middle one of n uniform numbers is a beta variate, and settles half of the trials (Knuth,
  /// Seminumerical Algorithms, 3.4.1).
  double binomial_rng(double n, double p) {
    if (!(n >= 0 && n <= 0x1p53 && n == floor(n) && p >= 0 && p <= 1)) return not_a_number();
    double hits = 0;
    while (n > few) {
      const double rank = floor(n / 2);
      const double middle = beta_rng(rank, n + 1 - rank);
      const bool hit = middle < p;
      hits += hit ? rank : 0;
      n = hit ? n - rank : rank - 1;
      p = hit ? (p - middle) / (1 - middle) : p / middle;
    }
    for (; n > 0; --n) hits += unit() < p;
    return hits;
  }
  double binomial_logit_rng(double n, double logit) { return binomial_rng(n, inv_logit(logit)); }

  /// Likewise, the time of a late arrival is a gamma variate, and settles most of the count.
  double poisson_rng(double rate) {
    if (!(rate >= 0 && rate <= 0x1p52)) return not_a_number();
    double count = 0;
    while (rate > few) {
      const double rank = floor(0.875 * rate);
      const double time = gamma_rng(rank, 1);
      if (time >= rate) return count + binomial_rng(rank - 1, rate / time);
      count += rank;
      rate -= time;
    }
    const double least = exp(-rate);
    for (double product = unit(); product > least; product *= unit()) ++count;
    return count;
  }
  double poisson_log_rng(double log_rate) { return poisson_rng(exp(log_rate)); }
  double neg_binomial_2_rng(double mu, double phi) { return poisson_rng(mu * gamma_rng(phi, phi)); }
  double neg_binomial_2_log_rng(double log_mu, double phi) {
    return neg_binomial_2_rng(exp(log_mu), phi);
  }

  /// Categories count from 0.
  double categorical_rng(const Sequence auto& theta) {
    bool valid = fabs(sum(theta) - 1) < 1e-5;
    double rest = unit() * sum(theta);
    int category = 0;
    for (int i = 0; i < size(theta); ++i) {
      valid = valid && theta[i] >= 0;
      if (rest > 0 && theta[i] > 0) category = i;
      rest -= theta[i];
    }
    return valid ? category : not_a_number();
  }

 private:
  static constexpr double few = 16;  ///< Trials or arrivals that are drawn one by one.

  static double scaled(double location, double scale, double z) {
    return scale >= 0 ? location + scale * z : not_a_number();
  }

  /// The count shares the item's 56 bits with the chain, which is below 2^26.
  KILN_FORMULA double unit() {
    const RandomWords bits =
        random_words(seed_, Purpose::derived_quantity, used_++ << 26 | chain_, step_);
    return uniform_double(bits.word[0], bits.word[1]);
  }

  /// The logarithm of a gamma variate, which for small shapes would itself underflow (Marsaglia and
  /// Tsang, 2000).
  KILN_NOT_INLINED double log_of_gamma(double shape) {
    if (!(shape > 0 && shape < infinity())) return not_a_number();
    const double shrinking = shape < 1 ? log(unit()) / shape : 0;
    const double mode = shape + (shape < 1 ? 1 : 0) - 1.0 / 3;
    for (;;) {
      const double z = std_normal_rng();
      const double log_cube = 3 * log1p(z / sqrt(9 * mode));
      if (log(unit()) < 0.5 * z * z + mode * (log_cube - expm1(log_cube)))
        return log(mode) + log_cube + shrinking;
    }
  }

  DoubleWord seed_;
  DoubleWord chain_;
  DoubleWord step_;
  DoubleWord used_ = 0;
};

}  // namespace kiln::mc
