"""Faults that other samplers have, and posteriors that must be either right or flagged."""

import numpy as np
import pytest
from mc_support import Sampling, assert_moments, summary

both_methods = pytest.mark.parametrize("method", ["metropolis", "hmc"])


def of(density, method, **sampler):
    keys = {f"sampler.{key}": value for key, value in sampler.items()}
    return {"model.log_density": density, "sampler.method": method} | keys


@both_methods
def test_nan_is_rejected_and_counted(normal, method):
    result = normal.run(of("return log(x) - x;", method, chains=512))
    assert_moments(result, {"x": (2, 2**0.5)}, 0.02, 0.02)
    assert result["acceptance/invalid"] > 0
    assert (result["posterior/x"] > 0).all()


@both_methods
def test_chains_never_start_or_stay_where_the_density_is_zero(normal, method):
    walled = normal.but(of("if (x < centre) return -INFINITY; return centre - x;", method))
    result = walled.run({"model.constants": {"centre": 1.9}, "sampler.chains": 512})
    assert_moments(result, {"x": (2.9, 1)})
    message = walled.refusal({"model.constants": {"centre": 5}})
    assert "model.log_density is -infinity" in message
    assert "sampler.initial" in message
    given = {"model.constants": {"centre": 0}, "sampler.initial": {"x": -1}}
    assert "the start that sampler.initial gives chain 0" in walled.refusal(given)


@both_methods
def test_a_second_mode_is_seen(normal, method):
    two = "return log_mix(0.2, normal_lpdf(x, -centre, width), normal_lpdf(x, centre, 1));"
    job = normal.but(of(two, method, chains=256))
    for centre, width in [(6.0, 0.7), (300.0, 1.0), (2.0, 0.5)]:
        result = job.run({"model.constants": {"centre": centre, "width": width}}, status=None)
        if result["@exit_status"] == 3:
            assert centre > 2
            assert "R-hat is" in result["stdout"]
        else:
            variance = 0.2 * width**2 + 0.8 + 0.64 * centre**2
            assert_moments(result, {"x": (0.6 * centre, variance**0.5)})


@both_methods
def test_a_mode_that_is_slow_to_reach_is_not_dropped(backend, method):
    unlike = {
        "model.parameters": [{"name": "x", "size": 3}],
        "model.data": {"a": [-100, 0, 0], "s": [1, 0.01, 1], "b": [100, 0, 0], "t": [1, 100, 0.01]},
        "model.log_density": "return log_mix(0.5, normal_lpdf(x, a, s), normal_lpdf(x, b, t));",
        "sampler": {"method": method, "chains": 256, "warmup": 1000, "draws": 200},
    }
    for seed in range(3):
        result = Sampling(backend, unlike | {"seed": seed}).run(status=3)
        assert 0.2 < (result["posterior/x"][..., 0] > 0).mean() < 0.8


@pytest.mark.parametrize("size", [1, 9])
def test_neals_funnel_is_right_or_flagged(backend, size):
    funnel = {
        "model.parameters": [{"name": "v"}, {"name": "x", "size": size}],
        "model.log_density": "return normal_lpdf(v, 0, 3) + normal_lpdf(x, 0, exp(v / 2));",
        "sampler.chains": 128,
    }
    for seed in range(3):
        result = Sampling(backend, funnel | {"seed": seed}).run(status=None)
        if result["@exit_status"] != 3:
            assert_moments(result, {"v": (0, 3)})


def test_hmc_is_not_caught_in_the_tails_of_a_banana(backend):
    banana = {
        "model.parameters": [{"name": "x"}, {"name": "y"}],
        "model.log_density": "return -0.5 * x * x - 2 * square(y - 0.5 * x * x);",
    }
    for seed in range(3):
        result = Sampling(backend, banana | {"seed": seed}).run()
        assert_moments(result, {"x": (0, 1), "y": (0.5, 0.75**0.5)}, 0.01, 0.01)


def test_one_stuck_chain_among_thousands_is_named(normal):
    trap = "return x > 50 ? -1e3 * square(x - 60) : -0.5 * x * x;"
    starts = np.zeros(4096)
    starts[4000] = 60
    np.save("starts.npy", starts)
    job = normal.but(
        of(trap, "metropolis", chains=4096, proposal_sigma=2.5, initial={"x": "starts.npy"})
    )
    result = job.run({"sampler.store_chains": 100}, status=3)
    assert "such as chain 4000" in result["stdout"]
    assert "sd of x" in result["stdout"]


def test_divergences_are_recorded_and_flagged(normal):
    steep = of("return -pow(x, 8);", "hmc", warmup=0, initial={"x": 3})
    result = normal.run(steep, status=3)
    assert result["acceptance/divergent"] == result["sample_stats/diverging"].sum() > 640
    assert "of transitions diverged" in result["stdout"]


@both_methods
def test_float32_keeps_the_digits_of_a_small_probability(normal, method):
    by_hand = "return 3849 * log(x) + (5000000 - 3849) * log(1 - x);"
    share = {
        "model.parameters": [{"name": "x", "lower": 0, "upper": 1}],
        "sampler.precision": "float32",
    }
    for density in (by_hand, "return binomial_lpmf(3849, 5000000, x);"):
        result = normal.run(of(density, method, chains=256) | share)
        assert_moments(result, {"x": (7.7e-4, 1.2405e-5)}, 0.02, 0.02)
        assert result["chains/rounding"].std() < 0.01


def test_float32_sums_of_many_rows_keep_their_digits(normal):
    y = np.random.default_rng(1).normal(3, 1, 100_000)
    np.save("y.npy", y)
    rows = (
        "real lp = 0; for (int i = 0; i < y.size(); ++i) lp += normal_lpdf(y[i], x, 1); return lp;"
    )
    settings = of(
        rows, "metropolis", precision="float32", proposal_sigma=0.008, initial={"x": 3}, chains=16
    )
    result = normal.run(settings | {"model.data": {"y": "y.npy"}, "sampler.warmup": 20})
    x = result["posterior/x"].astype(float)
    exact = -0.5 * (
        ((y - y.mean()) ** 2).sum() + len(y) * ((x - y.mean()) ** 2 + np.log(2 * np.pi))
    )
    assert (result["sample_stats/lp"] - exact).std() < 0.02
    assert_moments(result, {"x": (y.mean(), len(y) ** -0.5)}, 0.08, 0.06)


def test_float32_noise_that_matters_is_flagged(normal):
    result = normal.run(
        of("return (1e7 - 0.5 * x * x) * 1.5;", "metropolis", precision="float32"), status=3
    )
    assert 'precision = "float64"' in result["stdout"]


@both_methods
@pytest.mark.parametrize("width", [1e-20, 1e12])
def test_any_scale_is_found(normal, method, width):
    result = normal.run(
        {
            "model.constants": {"centre": 0.0, "width": width},
            "sampler.method": method,
            "sampler.warmup": 2000,
        }
    )
    assert_moments(result, {"x": (0, width)})
    assert 5000 < summary(result, "ess_bulk")["x"] < 200_000


def test_a_chain_that_never_moves_has_no_ess(normal):
    result = normal.run({"sampler.proposal_sigma": 1e30, "sampler.initial": {"x": 0.5}}, status=3)
    assert np.isnan(result["summary/ess_bulk"][0])
    assert "x never moved" in result["stdout"]


@both_methods
def test_an_improper_posterior_is_flagged(normal, method):
    normal.run(of("return 0 * x;", method), status=3)


def test_seeds_share_no_chains(normal):
    first, second = (
        normal.run({"seed": seed, "sampler.proposal_sigma": 2.5})["posterior/x"] for seed in (1, 2)
    )
    assert np.abs(np.corrcoef(np.vstack([first, second])) - np.eye(128)).max() < 0.4


def test_histogram_counts_do_not_wrap_or_stick(normal):
    chains, draws = (2**20, 4200) if normal.backend == "cuda" else (2**14, 1100)
    histogram = [{"name": "all", "variables": ["x"], "bins": [1], "range": [[-50, 50]]}]
    lengths = {"sampler.chains": chains, "sampler.draws": draws, "sampler.store_chains": 0}
    result = normal.run(
        lengths
        | {"histogram": histogram, "sampler.proposal_sigma": 2.5, "sampler.precision": "float32"}
    )
    assert result["histogram/all/counts"][0] == chains * draws
    assert_moments(result, {"x": (0, 1)}, 0.003, 0.003)
