"""The random numbers of `generated`, against SciPy's distributions."""

import numpy as np
from mc_support import Sampling
from scipy import special, stats

LAWS = {
    "std_normal_rng()": stats.norm(),
    "normal_rng(1, 2)": stats.norm(1, 2),
    "lognormal_rng(1, 0.5)": stats.lognorm(0.5, scale=np.e),
    "cauchy_rng(1, 2)": stats.cauchy(1, 2),
    "student_t_rng(3, 1, 2)": stats.t(3, 1, 2),
    "double_exponential_rng(1, 2)": stats.laplace(1, 2),
    "logistic_rng(1, 2)": stats.logistic(1, 2),
    "uniform_rng(1, 4)": stats.uniform(1, 3),
    "exponential_rng(4)": stats.expon(scale=0.25),
    "gamma_rng(0.05, 4)": stats.gamma(0.05, scale=0.25),
    "gamma_rng(1e12, 1)": stats.norm(1e12, 1e6),
    "inv_gamma_rng(3, 2)": stats.invgamma(3, scale=2),
    "chi_square_rng(2)": stats.chi2(2),
    "weibull_rng(1.5, 2)": stats.weibull_min(1.5, scale=2),
    "beta_rng(0.5, 3)": stats.beta(0.5, 3),
    "bernoulli_rng(0.3)": stats.bernoulli(0.3),
    "bernoulli_logit_rng(1)": stats.bernoulli(special.expit(1)),
    "binomial_rng(40, 0.3)": stats.binom(40, 0.3),
    "binomial_rng(5e6, 1e-6)": stats.binom(5_000_000, 1e-6),
    "binomial_logit_rng(7, 1)": stats.binom(7, special.expit(1)),
    "poisson_rng(0.7)": stats.poisson(0.7),
    "poisson_rng(19)": stats.poisson(19),
    "poisson_log_rng(12)": stats.poisson(np.exp(12)),
    "neg_binomial_2_rng(6, 2)": stats.nbinom(2, 0.25),
    "neg_binomial_2_log_rng(0, 3)": stats.nbinom(3, 0.75),
    "categorical_rng(shares)": stats.rv_discrete(values=([0, 2, 3], [0.2, 0.5, 0.3])),
}
EDGES = {
    "poisson_rng(0)": 0,
    "binomial_rng(99, 0)": 0,
    "binomial_rng(99, 1)": 99,
    "normal_rng(0, -1)": np.nan,
    "gamma_rng(NAN, 1)": np.nan,
    "poisson_rng(INFINITY)": np.nan,
    "binomial_rng(2.5, 0.5)": np.nan,
    "bernoulli_rng(2)": np.nan,
    "categorical_rng(weights)": np.nan,
}


def test_each_has_its_distribution_or_is_nan(backend):
    calls = [*LAWS, *EDGES]
    settings = {
        "model.parameters": [{"name": "x"}],
        "model.data": {"shares": [0.2, 0, 0.5, 0.3], "weights": [1, 2]},
        "model.log_density": "return std_normal_lpdf(x);",
        "model.derived": [{"name": "v", "size": len(calls), "group": "posterior_predictive"}],
        "model.generated": "".join(f"v[{i}] = {call};\n" for i, call in enumerate(calls)),
        "sampler": {"chains": 64, "warmup": 100, "draws": 500},
    }
    draws = Sampling(backend, settings).run()["posterior_predictive/v"].reshape(-1, len(calls)).T
    chance = np.random.default_rng(1)
    levels = []
    for (call, law), values in zip(LAWS.items(), draws, strict=False):
        # A count's level is spread over its step of the distribution function.
        step = law.pmf(values) if hasattr(law, "pmf") else 0
        levels.append(law.cdf(values) - step * chance.random(len(values)))
        assert stats.kstest(levels[-1], "uniform").pvalue > 1e-4, call
    assert np.abs(np.corrcoef(levels) - np.eye(len(LAWS))).max() < 0.03
    for (call, value), values in zip(EDGES.items(), draws[len(LAWS) :], strict=True):
        np.testing.assert_array_equal(values, value, call)
