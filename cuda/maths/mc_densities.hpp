#pragma once

// Normalised log densities and their derivatives, with Stan's names and order of arguments. Outside
// the support they are minus infinity. Any argument may be an array, which gives the sum over its
// elements. Counts have no derivative.

#include "cuda/maths/mc_array.hpp"

#define KILN_DENSITY(name, ...)                                        \
  KILN_FORMULA auto name##_rule(__VA_ARGS__);                          \
  template <class... Arguments>                                        \
    requires(sizeof...(Arguments) == KILN_COUNT(__VA_ARGS__))          \
  KILN_FORMULA auto name(Share share, const Arguments&... arguments) { \
    const auto term = [](const auto&... x) {                           \
      return chain_rule(name##_rule(value_of(x)...), x...);            \
    };                                                                 \
    return sum_over(share, term, arguments...);                        \
  }                                                                    \
  template <class... Arguments>                                        \
    requires(sizeof...(Arguments) == KILN_COUNT(__VA_ARGS__))          \
  KILN_FORMULA auto name(const Arguments&... arguments) {              \
    return name(Share{0, 1}, arguments...);                            \
  }                                                                    \
  KILN_FORMULA auto name##_rule(__VA_ARGS__)

namespace kiln::mc {

KILN_FORMULA auto where(auto supported, auto value, auto... partials) {
  return slopes(pick(supported, value, -infinity()), pick(supported, partials, 0)...);
}

/// With a reciprocal, which leaves a loop over rows along with the logarithm of the scale.
KILN_FORMULA auto standardise(auto y, auto location, auto scale) {
  return (y - location) * (1 / scale);
}

/// The slopes by y, location and scale, from the log density of z and its slope.
KILN_FORMULA auto located(auto z, auto scale, auto kernel, double log_constant, auto slope) {
  const auto by_y = slope * (1 / scale);
  return slopes(kernel - (log(scale) + log_constant), by_y, -by_y, -by_y * z - 1 / scale);
}

inline namespace library {

KILN_DENSITY(std_normal_lpdf, auto y) {
  return slopes(-0.5 * y * y - 0.5 * (log_two + log_pi), -y);
}

KILN_DENSITY(normal_lpdf, auto y, auto mu, auto sigma) {
  const auto z = standardise(y, mu, sigma);
  return located(z, sigma, -0.5 * z * z, 0.5 * (log_two + log_pi), -z);
}

KILN_DENSITY(lognormal_lpdf, auto y, auto mu, auto sigma) {
  const auto normal = normal_lpdf_rule(log(y), mu, sigma);
  return where(y > 0, normal.value - log(y), (normal.by[0] - 1) / y, normal.by[1], normal.by[2]);
}

KILN_DENSITY(cauchy_lpdf, auto y, auto mu, auto sigma) {
  const auto z = standardise(y, mu, sigma);
  return located(z, sigma, -log(1 + z * z), log_pi, -2 * z / (1 + z * z));
}

KILN_DENSITY(student_t_lpdf, auto y, auto nu, auto mu, auto sigma) {
  const auto z = standardise(y, mu, sigma);
  const auto tail = log1p(z * z * (1 / nu));
  const auto slope = -(nu + 1) * z / (nu + z * z);
  const auto constant =
      native::log_gamma(0.5 * (nu + 1)) - native::log_gamma(0.5 * nu) - 0.5 * log(nu);
  const auto rest = located(z, sigma, constant - 0.5 * (nu + 1) * tail, 0.5 * log_pi, slope);
  const auto by_nu = native::digamma(0.5 * (nu + 1)) - native::digamma(0.5 * nu) - tail -
                     (1 + slope * z) * (1 / nu);
  return slopes(rest.value, rest.by[0], 0.5 * by_nu, rest.by[1], rest.by[2]);
}

KILN_DENSITY(double_exponential_lpdf, auto y, auto mu, auto sigma) {
  const auto z = standardise(y, mu, sigma);
  return located(z, sigma, -fabs(z), log_two, pick(z < 0, 1, -1));
}

KILN_DENSITY(logistic_lpdf, auto y, auto mu, auto sigma) {
  const auto z = standardise(y, mu, sigma);
  const auto soft = log1p_exp_rule(z);
  return located(z, sigma, z - 2 * soft.value, 0, 1 - 2 * soft.by[0]);
}

KILN_DENSITY(uniform_lpdf, auto y, auto lower, auto upper) {
  const auto height = 1 / (upper - lower);
  return where((y >= lower) & (y <= upper), log(height), 0, height, -height);
}

KILN_DENSITY(exponential_lpdf, auto y, auto rate) {
  return where(y >= 0, log(rate) - rate * y, -rate, 1 / rate - y);
}

KILN_DENSITY(gamma_lpdf, auto y, auto shape, auto rate) {
  return where(y >= 0,
               shape * log(rate) - native::log_gamma(shape) + lmultiply(shape - 1, y) - rate * y,
               times(shape - 1, 1 / y) - rate, log(rate) - native::digamma(shape) + log(y),
               shape / rate - y);
}

KILN_DENSITY(inv_gamma_lpdf, auto y, auto shape, auto scale) {
  return where(y > 0,
               shape * log(scale) - native::log_gamma(shape) - (shape + 1) * log(y) - scale / y,
               (scale / y - shape - 1) / y, log(scale) - native::digamma(shape) - log(y),
               shape / scale - 1 / y);
}

KILN_DENSITY(chi_square_lpdf, auto y, auto nu) {
  const auto gamma = gamma_lpdf_rule(y, 0.5 * nu, 0.5);
  return slopes(gamma.value, gamma.by[0], 0.5 * gamma.by[1]);
}

KILN_DENSITY(weibull_lpdf, auto y, auto shape, auto scale) {
  const auto log_ratio = log(y) - log(scale);
  const auto power = exp(shape * log_ratio);
  return where(y >= 0, log(shape) - log(scale) + times(shape - 1, log_ratio) - power,
               (shape * (1 - power) - 1) / y, 1 / shape + log_ratio * (1 - power),
               shape / scale * (power - 1));
}

KILN_DENSITY(beta_lpdf, auto y, auto a, auto b) {
  const auto constant = lbeta_rule(a, b);
  return where((y >= 0) & (y <= 1), lmultiply(a - 1, y) + times(b - 1, log1m(y)) - constant.value,
               times(a - 1, 1 / y) - times(b - 1, 1 / (1 - y)), log(y) - constant.by[0],
               log1m(y) - constant.by[1]);
}

KILN_DENSITY(bernoulli_lpmf, auto y, auto p) {
  return where(((y == 0) | (y == 1)) & (p >= 0) & (p <= 1), pick(y == 1, log(p), log1m(p)), 0,
               1 / (p + (y - 1)));
}

KILN_DENSITY(bernoulli_logit_lpmf, auto y, auto logit) {
  const auto chance = log_inv_logit_rule((2 * y - 1) * logit);
  return where((y == 0) | (y == 1), chance.value, 0, (2 * y - 1) * chance.by[0]);
}

KILN_DENSITY(binomial_lpmf, auto k, auto n, auto p) {
  return where((k >= 0) & (k <= n) & (p >= 0) & (p <= 1),
               lchoose(n, k) + lmultiply(k, p) + times(n - k, log1m(p)), 0, 0,
               times(k, 1 / p) - times(n - k, 1 / (1 - p)));
}

KILN_DENSITY(binomial_logit_lpmf, auto k, auto n, auto logit) {
  const auto hit = log_inv_logit_rule(logit);
  const auto miss = log1m_inv_logit_rule(logit);
  return where((k >= 0) & (k <= n), lchoose(n, k) + k * hit.value + (n - k) * miss.value, 0, 0,
               k * hit.by[0] + (n - k) * miss.by[0]);
}

KILN_DENSITY(poisson_lpmf, auto k, auto rate) {
  return where((k >= 0) & (rate >= 0), lmultiply(k, rate) - rate - native::log_gamma(k + 1), 0,
               times(k, 1 / rate) - 1);
}

KILN_DENSITY(poisson_log_lpmf, auto k, auto log_rate) {
  const auto rate = exp(log_rate);
  return where(k >= 0, times(k, log_rate) - rate - native::log_gamma(k + 1), 0, k - rate);
}

KILN_DENSITY(neg_binomial_2_lpmf, auto k, auto mu, auto phi) {
  const auto spread = log1p(mu / phi);
  return where((k >= 0) & (mu >= 0) & (phi > 0),
               lchoose(k + phi - 1, k) + lmultiply(k, mu / (mu + phi)) - phi * spread, 0,
               times(k, 1 / mu) - (k + phi) / (mu + phi),
               native::digamma(k + phi) - native::digamma(phi) - spread + (mu - k) / (mu + phi));
}

KILN_DENSITY(neg_binomial_2_log_lpmf, auto k, auto log_mu, auto phi) {
  const auto mu = exp(log_mu);
  const auto plain = neg_binomial_2_lpmf_rule(k, mu, phi);
  return slopes(plain.value, 0, plain.by[1] * mu, plain.by[2]);
}

KILN_FORMULA auto dirichlet_lpdf(const Sequence auto& theta, const Sequence auto& alpha) {
  const auto term = [](const auto& x, const auto& a) { return lmultiply(a - 1, x) - lgamma(a); };
  return settle(lgamma(sum(alpha)) + sum_over({0, 1}, term, theta, alpha));
}

/// Categories count from 0, like all indices.
KILN_FORMULA auto categorical_lpmf(Index category, const Sequence auto& theta) {
  if constexpr (requires { theta[category]; }) {
    return log(theta[category]);
  } else {
    return log(theta[category.place]);
  }
}

}  // namespace library
}  // namespace kiln::mc

#undef KILN_DENSITY
