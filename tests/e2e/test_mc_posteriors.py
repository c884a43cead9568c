"""Real posteriors with default settings, against references and against importance sampling."""

import numpy as np
import pytest
from mc_support import Sampling, assert_moments, summary
from scipy import optimize, special, stats

# isort: split
from benchmarks.mc_posteriors import POSTERIORS

CASES = [(name, "hmc") for name in POSTERIORS] + [
    (name, "metropolis") for name in POSTERIORS if name != "diamonds"
]


def fewer_on_cpu(backend):
    return {"sampler.chains": 32} if backend == "cpu" else {}


@pytest.mark.parametrize(("name", "method"), CASES)
def test_posteriordb(backend, reference_data, report, name, method):
    folder, posterior = reference_data / "posteriors", POSTERIORS[name]
    result = Sampling(backend, posterior.settings(folder)).run(
        {"sampler.method": method} | fewer_on_cpu(backend)
    )
    sds = summary(result, "sd")
    of_means, of_sds = posterior.errors(
        folder, {k: (v, sds[k]) for k, v in summary(result, "mean").items()}
    )
    report("mean error", of_means)
    report("sd error", of_sds)
    assert of_means < 0.05
    assert of_sds < 0.05


@pytest.mark.parametrize("method", ["hmc", "metropolis"])
def test_a_regression_with_a_condition_number_of_a_million(backend, method):
    chance = np.random.default_rng(3)
    year = np.arange(9970.0, 10030)
    y = 5 + 0.02 * year + chance.normal(0, 1.5, 60)
    settings = {
        "model.parameters": [{"name": "b", "size": 2}, {"name": "sigma", "lower": 0}],
        "model.data": {"X": np.c_[np.ones(60), year], "y": y},
        "model.log_density": """
            real lp = -log(sigma);
            for (int i = 0; i < X.rows(); ++i) lp += normal_lpdf(y[i], dot(X[i], b), sigma);
            return lp;""",
        "sampler.method": method,
    }
    fit, covariance = np.polyfit(year, y, 1, cov=True)
    sds = np.sqrt(np.diag(covariance) * 58 / 56)  # Student's t with 58 degrees of freedom.
    result = Sampling(backend, settings).run(fewer_on_cpu(backend))
    assert_moments(result, {"b[0]": (fit[1], sds[1]), "b[1]": (fit[0], sds[0])})


def test_logistic_regression(backend):
    chance = np.random.default_rng(4)
    x = np.c_[np.ones(200), chance.normal(size=(200, 3)) * [1, 10, 0.1] + [0, 30, 0]]
    y = chance.random(200) < special.expit(x @ [-2, 1, 0.08, 4])

    def density(b):
        return special.log_expit(b @ x.T * (2 * y - 1)).sum(-1) - (b**2).sum(-1) / 50

    mode = optimize.minimize(lambda b: -density(b), np.zeros(4)).x
    p = special.expit(x @ mode)
    proposal = stats.multivariate_t(
        mode, np.linalg.inv(x.T * p * (1 - p) @ x + np.eye(4) / 25), 8, seed=1
    )
    points = proposal.rvs(60_000)
    weights = special.softmax(density(points) - proposal.logpdf(points))
    means = weights @ points
    sds = np.sqrt(weights @ (points - means) ** 2)
    settings = {
        "model.parameters": [{"name": "b", "size": 4}],
        "model.data": {"X": x, "y": y.astype(int)},
        "model.log_density": """
            real lp = normal_lpdf(b, 0, 5);
            for (int i = 0; i < y.size(); ++i) lp += bernoulli_logit_lpmf(y[i], dot(X[i], b));
            return lp;""",
    }
    result = Sampling(backend, settings).run(fewer_on_cpu(backend))
    assert_moments(result, {f"b[{i}]": (means[i], sds[i]) for i in range(4)})


def test_a_hierarchical_model_of_50_parameters(backend):
    chance = np.random.default_rng(5)
    group = np.repeat(np.arange(48), chance.integers(2, 9, 48))
    y = chance.normal(3, 2, 48)[group] + chance.normal(size=len(group))
    settings = {
        "model.parameters": [
            {"name": "mu"},
            {"name": "tau", "lower": 0},
            {"name": "a", "size": 48},
        ],
        "model.data": {"y": y, "group": group},
        "model.log_density": """
            real lp = normal_lpdf(a, mu, tau);
            for (int i = 0; i < y.size(); ++i) lp += normal_lpdf(y[i], a[group[i]], 1);
            return lp;""",
    }
    # With the groups' effects integrated out, the rest is a sum over a grid.
    counts = np.bincount(group)
    averages = np.bincount(group, y) / counts
    mu, tau = (
        grid.reshape(-1, 1)
        for grid in np.meshgrid(np.linspace(0, 6, 150), np.linspace(0.5, 5, 150))
    )
    weights = special.softmax(stats.norm.logpdf(averages, mu, np.sqrt(tau**2 + 1 / counts)).sum(1))
    variances = 1 / (counts + tau**-2)
    centres = np.c_[mu, tau, variances * (counts * averages + mu / tau**2)]
    means = weights @ centres
    sds = np.sqrt(weights @ ((centres - means) ** 2 + np.c_[0 * mu, 0 * mu, variances]))
    names = ["mu", "tau", *(f"a[{i}]" for i in range(48))]
    result = Sampling(backend, settings).run(fewer_on_cpu(backend))
    assert_moments(result, dict(zip(names, zip(means, sds, strict=True), strict=True)))
