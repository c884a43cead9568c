"""Every built-in function against SciPy, and its derivatives against SciPy's finite differences."""

import re

import numpy as np
import pytest
from mc_support import Sampling
from scipy import special, stats

CHAINS = 5
IN_NUMPY = """exp exp2 expm1 log log2 log10 log1p sqrt cbrt square sin cos tan asin acos atan
              sinh cosh tanh asinh atanh"""

# C++ of the numbers a, b, c and d, which are between 0.1 and 0.9, and the same in Python.
FUNCTIONS = {
    **{
        f"{name}(a)": getattr(np, name.replace("a", "arc", 1) if name[0] == "a" else name)
        for name in IN_NUMPY.split()
    },
    "acosh(1 + a)": lambda a: np.arccosh(1 + a),
    "erf(a) - 2 * erfc(b)": lambda a, b: special.erf(a) - 2 * special.erfc(b),
    "lgamma(30 * a) + tgamma(b)": lambda a, b: special.gammaln(30 * a) + special.gamma(b),
    "fabs(a - 0.5) + abs(b - 0.5)": lambda a, b: abs(a - 0.5) + abs(b - 0.5),
    "a * (floor(3 * a) + ceil(3 * a) + round(3 * a) + trunc(3 * a))": lambda a: (
        a * (2 * np.floor(3 * a) + np.ceil(3 * a) + np.round(3 * a))
    ),
    "-a / b + inv(c)": lambda a, b, c: -a / b + 1 / c,
    "fmin(a, b) + 2 * fmax(a, b) + min(a, 0.5) * max(b, 0.5)": lambda a, b: (
        min(a, b) + 2 * max(a, b) + min(a, 0.5) * max(b, 0.5)
    ),
    "fmod(3 * a, b)": lambda a, b: np.fmod(3 * a, b),
    "atan2(a, b) + 2 * hypot(a, b)": lambda a, b: np.arctan2(a, b) + 2 * np.hypot(a, b),
    "pow(a, b) + pow(a, 2) + pow(b, 3) + pow(a, 4) + pow(2, b)": lambda a, b: (
        a**b + a**2 + b**3 + a**4 + 2**b
    ),
    "if_else(a > b, a * a, b)": lambda a, b: a * a if a > b else b,
    "log1m(a) + logit(b) + inv_logit(c)": lambda a, b, c: (
        np.log1p(-a) + special.logit(b) + special.expit(c)
    ),
    "log1p_exp(9 * a - 4) + log1m_exp(-2 * b)": lambda a, b: (
        np.logaddexp(0, 9 * a - 4) + np.log1p(-np.exp(-2 * b))
    ),
    "log_inv_logit(a) + log1m_inv_logit(b)": lambda a, b: (
        special.log_expit(a) + special.log_expit(-b)
    ),
    "Phi(a)": special.ndtr,
    "log_sum_exp(a, b)": np.logaddexp,
    "log_diff_exp(1 + a, b)": lambda a, b: np.log(np.exp(1 + a) - np.exp(b)),
    "log_mix(a, b, c)": lambda a, b, c: np.log(a * np.exp(b) + (1 - a) * np.exp(c)),
    "lmultiply(a, b) + lbeta(a, b)": lambda a, b: a * np.log(b) + special.betaln(a, b),
    "lchoose(4 + a, b)": lambda a, b: np.log(special.binom(4 + a, b)),
}
DENSITIES = {
    "std_normal_lpdf(a)": stats.norm.logpdf,
    "normal_lpdf(a, b, c)": stats.norm.logpdf,
    "lognormal_lpdf(a, b, c)": lambda y, mu, sigma: stats.lognorm.logpdf(y, sigma, 0, np.exp(mu)),
    "cauchy_lpdf(a, b, c)": stats.cauchy.logpdf,
    "student_t_lpdf(a, 9 * b, c, d)": lambda y, nu, mu, sigma: stats.t.logpdf(y, 9 * nu, mu, sigma),
    "double_exponential_lpdf(a, b, c)": stats.laplace.logpdf,
    "logistic_lpdf(a, b, c)": stats.logistic.logpdf,
    "uniform_lpdf(a, -b, 1 + c)": lambda y, low, high: stats.uniform.logpdf(
        y, -low, 1 + high + low
    ),
    "exponential_lpdf(a, b)": lambda y, rate: stats.expon.logpdf(y, 0, 1 / rate),
    "gamma_lpdf(a, b, c)": lambda y, shape, rate: stats.gamma.logpdf(y, shape, 0, 1 / rate),
    "inv_gamma_lpdf(a, b, c)": lambda y, shape, scale: stats.invgamma.logpdf(y, shape, 0, scale),
    "chi_square_lpdf(a, b)": stats.chi2.logpdf,
    "weibull_lpdf(a, b, c)": lambda y, shape, scale: stats.weibull_min.logpdf(y, shape, 0, scale),
    "beta_lpdf(a, b, c)": stats.beta.logpdf,
    "bernoulli_lpmf(1, a) + bernoulli_lpmf(0, b)": lambda p, q: stats.bernoulli.logpmf(
        [1, 0], [p, q]
    ).sum(),
    "bernoulli_logit_lpmf(1, a) + bernoulli_logit_lpmf(0, b)": lambda p, q: stats.bernoulli.logpmf(
        [1, 0], special.expit([p, q])
    ).sum(),
    "binomial_lpmf(3, 8, a)": lambda p: stats.binom.logpmf(3, 8, p),
    "binomial_logit_lpmf(3, 8, a)": lambda x: stats.binom.logpmf(3, 8, special.expit(x)),
    "poisson_lpmf(3, a)": lambda rate: stats.poisson.logpmf(3, rate),
    "poisson_log_lpmf(3, a)": lambda x: stats.poisson.logpmf(3, np.exp(x)),
    "neg_binomial_2_lpmf(3, a, b)": lambda mu, phi: stats.nbinom.logpmf(3, phi, phi / (mu + phi)),
    "neg_binomial_2_log_lpmf(3, a, b)": lambda x, phi: stats.nbinom.logpmf(
        3, phi, phi / (np.exp(x) + phi)
    ),
}


def check_gradient(backend, settings, truth, within=1e-6):
    """Takes one transition, and compares what the chains hold at its end."""
    lengths = {
        "sampler.chains": CHAINS,
        "sampler.warmup": 0,
        "sampler.draws": 1,
        "sampler.max_leapfrogs": 1,
    }
    result = Sampling(backend, settings | lengths).run(status=None)
    for point, density, gradient in zip(
        result["chains/position"], result["sample_stats/lp"], result["chains/gradient"], strict=True
    ):
        assert density[0] == pytest.approx(
            truth(point), rel=within * 1e-4 if within < 1e-5 else within
        )
        steps = 1e-6 * np.eye(len(point))
        differences = [(truth(point + step) - truth(point - step)) / 2e-6 for step in steps]
        np.testing.assert_allclose(gradient, differences, rtol=within, atol=10 * within)
    return result


@pytest.mark.parametrize("table", [FUNCTIONS, DENSITIES], ids=["functions", "densities"])
@pytest.mark.parametrize(("precision", "within"), [("float64", 1e-6), ("float32", 1e-4)])
def test_built_ins(backend, table, precision, within):
    # Each term has a weight of its own, so that errors cannot cancel.
    weights = np.random.default_rng(1).uniform(0.5, 1.5, len(table)).round(3)
    lines = [f"lp += {weight} * ({code});" for weight, code in zip(weights, table, strict=True)]
    settings = {
        "model.parameters": [{"name": name, "lower": 0.1, "upper": 0.9} for name in "abcd"],
        "model.log_density": "\n".join(["real lp = 0;", *lines, "return lp;"]),
        "sampler.precision": precision,
    }
    counts = [len(set(re.findall(r"\b[abcd]\b", code))) for code in table]

    def truth(free):
        share = special.expit(free)
        x = 0.1 + 0.8 * share
        terms = [f(*x[:count]) for f, count in zip(table.values(), counts, strict=True)]
        return weights @ terms + np.log(0.8 * share * (1 - share)).sum()

    check_gradient(backend, settings, truth, within)


def test_arrays_branches_and_helpers(backend):
    chance = np.random.default_rng(2)
    x, y, group = chance.normal(size=(70, 3)), chance.normal(size=70), chance.integers(0, 3, 70)
    settings = {
        "model.parameters": [{"name": "b", "size": "K"}, {"name": "s"}, {"name": "w", "size": 3}],
        "model.data": {"X": x, "y": y, "group": group, "N": 70, "K": 3, "half": [0.5, 0.5, 2]},
        "model.functions": """
            #include <cmath>
            constexpr double third = 1.0 / 3;
            template <class T> T cube(T v) { return v * v * v; }
            real huber(const real& r) {
              if (fabs(r) < 1) return r * r / 2;
              return fabs(r) - 0.5;
            }""",
        "model.log_density": """
            auto scale = std::exp(s / 2);
            real effect[K], decay = 1;
            for (int k = 0; k < K; ++k) {
              effect[k] = w[k] > 0 ? w[k] * scale : -cube(w[k] * third);
              decay += decay * s / 9;
            }
            real lp = normal_lpdf(y, s, scale);
            for (int i = 0; i < N; i++) {
              real residual = y[i] - dot(X[i], b);
              residual -= effect[group[i]];
              lp -= huber(residual / scale) + b[group[i]] * X[i][1];
            }
            for (auto v : w) lp += (v < s) * v;
            lp += dot_self(b) * mean(w) + dot_product(w, effect) * sum(b) + log_sum_exp(effect);
            real shares[3];
            for (int k = 0; k < size(w); ++k) shares[k] = exp(w[k] - log_sum_exp(w));
            lp += dirichlet_lpdf(shares, half) + categorical_lpmf(group[0], shares);
            return lp + decay * M_PI;""",
    }

    def truth(free):
        b, s, w = free[:3], free[3], free[4:]
        scale = np.exp(s / 2)
        effect = np.where(w > 0, w * scale, -((w / 3) ** 3))
        rows = special.huber(1, (y - x @ b - effect[group]) / scale) + b[group] * x[:, 1]
        arrays = b @ b * w.mean() + w @ effect * b.sum() + special.logsumexp(effect)
        shares = special.softmax(w)
        simplex = stats.dirichlet.logpdf(shares, [0.5, 0.5, 2]) + np.log(shares[group[0]])
        rest = w[w < s].sum() + (1 + s / 9) ** 3 * np.pi
        return stats.norm.logpdf(y, s, scale).sum() - rows.sum() + arrays + simplex + rest

    for team in [1, 4, 32, 128] if backend == "cuda" else [1]:
        check_gradient(backend, settings | {"sampler.threads_per_chain": team}, truth)


def test_transforms(backend):
    settings = {
        "model.parameters": [
            {"name": "low", "lower": 1},
            {"name": "high", "upper": 2},
            {"name": "rising", "size": 3, "type": "ordered", "lower": 0.5},
            {"name": "shares", "size": 3, "type": "simplex"},
        ],
        "model.data": {"c": [1, -2, 3]},
        "model.log_density": "return sin(low * high) + dot(c, rising) * dot(shares, c);",
    }

    def truth(u):
        rising, shares = 0.5 + np.cumsum(np.exp(u[2:5])), special.softmax([*u[5:], 0])
        density = np.sin((1 + np.exp(u[0])) * (2 - np.exp(u[1])))
        return (
            density
            + (rising @ [1, -2, 3]) * (shares @ [1, -2, 3])
            + u[:5].sum()
            + np.log(shares).sum()
        )

    check_gradient(backend, settings, truth)
