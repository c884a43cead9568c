"""Models that nothing was tuned on, against NumPyro's NUTS. They skip where it is not installed."""

import numpy as np
import pytest
from mc_support import Sampling, assert_moments, moments_of
from scipy import special

numpyro = pytest.importorskip("numpyro")
law, sample = numpyro.distributions, numpyro.sample


def check_against_nuts(backend, model, settings, dense=False):
    import jax

    jax.config.update("jax_platforms", "cpu")  # On a GPU it would take most of the memory.
    nuts = numpyro.infer.NUTS(model, dense_mass=dense)
    draws = 12_000 if dense else 30_000
    run = numpyro.infer.MCMC(nuts, num_warmup=1000, num_samples=draws, progress_bar=False)
    run.run(jax.random.key(1))
    result = Sampling(backend, settings).run({"sampler.chains": 48} if backend == "cpu" else {})
    for name, values in run.get_samples().items():
        assert_moments(result, moments_of(name, np.asarray(values, float)))


def test_logistic_regression(backend):
    chance = np.random.default_rng(11)
    x = chance.normal(size=(500, 8)) @ chance.normal(0, 0.5, (8, 8))
    y = (chance.random(500) < special.expit(0.5 + x @ chance.normal(size=8))).astype(int)

    def model():
        a, b = sample("a", law.Normal(0, 5)), sample("b", law.Normal(0, 2.5).expand([8]))
        sample("y", law.Bernoulli(logits=a + x @ b), obs=y)

    settings = {
        "model.parameters": [{"name": "a"}, {"name": "b", "size": 8}],
        "model.data": {"X": x, "y": y},
        "model.log_density": """
            real lp = normal_lpdf(a, 0, 5) + normal_lpdf(b, 0, 2.5);
            for (int i = 0; i < y.size(); ++i) lp += bernoulli_logit_lpmf(y[i], a + dot(X[i], b));
            return lp;""",
    }
    check_against_nuts(backend, model, settings, dense=True)


def test_varying_intercepts_with_50_parameters(backend):
    chance = np.random.default_rng(12)
    group, x = chance.integers(0, 46, 400), chance.normal(size=400)
    y = 1 + 0.7 * x + chance.normal(0, 0.6, 46)[group] + chance.normal(0, 1.2, 400)

    def model():
        b, z = sample("b", law.Normal(0, 5).expand([2])), sample("z", law.Normal().expand([46]))
        s = sample("s", law.HalfNormal(2).expand([2]))
        sample("y", law.Normal(b[0] + b[1] * x + s[0] * z[group], s[1]), obs=y)

    settings = {
        "model.parameters": [
            {"name": "b", "size": 2},
            {"name": "s", "size": 2, "lower": 0},
            {"name": "z", "size": 46},
        ],
        "model.data": {"group": group, "x": x, "y": y},
        "model.log_density": """
            real lp = normal_lpdf(b, 0, 5) + normal_lpdf(s, 0, 2) + std_normal_lpdf(z);
            for (int i = 0; i < y.size(); ++i)
              lp += normal_lpdf(y[i], b[0] + b[1] * x[i] + s[0] * z[group[i]], s[1]);
            return lp;""",
    }
    check_against_nuts(backend, model, settings)
