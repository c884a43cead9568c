"""Chains, histograms and the result's layout, against exact distributions, NumPy and ArviZ."""

import os
import shutil
import subprocess

import numpy as np
import pytest
import xarray
from cluster_checks import check_on_clusters
from harness import ROOT
from mc_support import Sampling, assert_moments, summary
from scipy import stats

FIXED = {"sampler.proposal_sigma": 2.5}
BANANA = {
    "model.parameters": [{"name": "x"}, {"name": "y"}],
    "model.log_density": "return -0.5 * x * x - 2 * square(y - 0.5 * x * x);",
    "histogram": [
        {"name": "plane", "variables": ["y", "x"], "bins": [300, 250], "range": [[-2, 3], [-2, 2]]},
        {"name": "line", "variables": ["x"], "bins": [16], "range": [[-2, 2]]},
    ],
    "sampler.method": "metropolis",
    "sampler.proposal_sigma": 1.0,
    "sampler.warmup": 200,
}


def test_fixed_proposal_accepts_at_the_exact_rate(normal):
    result = normal.run(FIXED | {"sampler.chains": 1000})
    assert result["acceptance/rate"].mean() == pytest.approx(2 / np.pi * np.arctan(0.8), abs=0.003)
    assert stats.kstest(result["posterior/x"][:, ::50].ravel(), "norm").pvalue > 1e-3
    np.testing.assert_allclose(result["sample_stats/lp"], stats.norm.logpdf(result["posterior/x"]))


@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_histograms_and_moments_cover_every_draw(backend, precision):
    chains = 33_001 if backend == "cuda" else 1001  # So many use the GPU's shared memory.
    job = Sampling(backend, BANANA | {"sampler.precision": precision, "sampler.chains": chains})
    result = job.run({"sampler.draws": 301, "sampler.thin": 5})
    x, y = (result[f"posterior/{name}"].ravel().astype(float) for name in "xy")
    edges = [result[f"histogram/plane/edges_{axis}"] for axis in (0, 1)]
    counts = result["histogram/plane/counts"]
    assert counts.dtype == np.uint64
    moved = np.abs(counts - np.histogram2d(y, x, edges)[0]).sum()
    assert moved <= (1e-4 * len(x) if precision == "float32" else 0)
    assert counts.sum() + result["histogram/plane/outside"] == len(x)
    assert result["histogram/line/outside"] == (np.abs(x) > 2).sum()
    assert_moments(
        result, {"x": (x.mean(), x.std(ddof=1)), "y": (y.mean(), y.std(ddof=1))}, 1e-6, 1e-6
    )
    assert_moments(result, {"x": (0, 1), "y": (0.5, 0.75**0.5)}, 0.02, 0.03)

    bare = job.run({"sampler.draws": 301, "sampler.thin": 5, "sampler.store_chains": 0})
    assert not any(name.startswith(("posterior", "tally")) for name in bare)
    for name in ("histogram/plane/counts", "summary/mean", "summary/sd"):
        assert (bare[name] == result[name]).all()
    assert 16 <= bare["@diagnostic_chains"] < chains
    assert (bare["summary/r_hat"] < 1.05).all()


def test_thinning_and_storing_pick_from_the_same_chains(normal):
    whole = normal.run(FIXED | {"sampler.draws": 900})["posterior/x"]
    part = normal.run(FIXED | {"sampler.draws": 300, "sampler.thin": 3, "sampler.store_chains": 5})
    assert (part["posterior/x"] == whole[:5, 2::3]).all()
    assert len(part["acceptance/rate"]) == 64


def test_long_chains_are_diagnosed_on_a_bounded_subset(normal):
    long = FIXED | {"sampler.chains": 4, "sampler.draws": 300_001, "sampler.store_chains": 0}
    result = normal.run(long)
    assert result["@diagnostic_stride"] == 5
    stored = normal.run(long | {"sampler.store_chains": 4})["posterior/x"]
    assert result["summary/q05"][0] == pytest.approx(np.quantile(stored[:, ::5], 0.05), rel=1e-12)


@pytest.mark.parametrize("method", ["metropolis", "hmc"])
def test_a_continued_run_is_the_rest_of_a_longer_one(normal, method):
    job = normal.but({"sampler.method": method})
    whole = job.run({"sampler.draws": 1501})["posterior/x"]
    job.run({"sampler.draws": 1001})
    shutil.move("job.h5", "old.h5")
    more = job.but(
        {"sampler.continue_from": "old.h5", "sampler.warmup": None, "sampler.draws": 500}
    )
    assert (more.run()["posterior/x"] == whole[:, 1001:]).all()
    moved = more.run({"model.constants": {"centre": 2.0, "width": 1.0}, "sampler.warmup": 50})
    assert_moments(moved, {"x": (2, 1)})
    assert "other parameters" in more.refusal({"model.parameters": [{"name": "x", "size": 2}]})


def test_starts(normal):
    still = normal.but(
        {"sampler.proposal_sigma": 1e-9, "sampler.warmup": 0, "sampler.chains": 1000}
    )
    still = still.but({"sampler.draws": 8})
    scattered = still.run(status=3)["posterior/x"][:, 0]
    assert stats.kstest(scattered, stats.uniform(-2, 4).cdf).pvalue > 1e-3
    np.save("starts.npy", np.arange(1000.0))
    each = still.run({"sampler.initial": {"x": "starts.npy"}}, status=3)["posterior/x"][:, 0]
    np.testing.assert_allclose(each, np.arange(1000), atol=1e-7)
    one = still.run({"sampler.initial": {"x": 0.25}}, status=3)["posterior/x"][:, 0]
    np.testing.assert_allclose(one, 0.25, atol=1e-7)
    assert "1000 for a start in each chain" in still.refusal({"sampler.initial": {"x": [1, 2]}})


def test_nested_r_hat_judges_many_short_chains(normal):
    short = normal.but(
        FIXED | {"sampler.chains": 2048, "sampler.superchains": 16, "sampler.draws": 5}
    )
    result = short.run()
    draws = result["posterior/x"].reshape(16, 128, 5)
    within = draws.mean(2).var(1, ddof=1) + draws.var(2, ddof=1).mean(1)
    expected = (1 + draws.mean((1, 2)).var(ddof=1) / within.mean()) ** 0.5
    assert result["summary/nested_r_hat"][0] == pytest.approx(expected, rel=1e-9)
    early = short.run({"sampler.warmup": 0, "sampler.proposal_sigma": 0.3}, status=3)
    assert "nested R-hat" in early["stdout"]


def test_adaptation_finds_a_dense_covariance_in_64_dimensions(backend):
    walk = """
        real lp = std_normal_lpdf(x[0]);
        for (int i = 1; i < x.size(); ++i) lp += normal_lpdf(x[i], 0.9 * x[i - 1], sqrt(0.19));
        return lp;"""
    settings = {"model.parameters": [{"name": "x", "size": 64}], "model.log_density": walk}
    lengths = {
        "sampler.chains": 32,
        "sampler.warmup": 6000,
        "sampler.draws": 500,
        "sampler.thin": 100,
    }
    result = Sampling(backend, settings | lengths | {"sampler.method": "metropolis"}).run()
    assert_moments(result, {f"x[{i}]": (0, 1) for i in range(64)}, 0.06, 0.05)
    covariance = result["tuning/factor"] @ result["tuning/factor"].T
    assert np.diag(covariance, 1).mean() / np.diag(covariance).mean() == pytest.approx(
        0.9, abs=0.02
    )
    assert result["acceptance/rate"].mean() == pytest.approx(0.237, abs=0.02)


@pytest.mark.parametrize(("size", "team"), [(13, 4), (37, 2), (75, 32), (45, 64)])
def test_a_cuda_team_shares_the_metric(cuda, size, team):
    walk = """
        real lp = std_normal_lpdf(x[0]);
        for (int i = 1; i < x.size(); ++i) lp += normal_lpdf(x[i], 0.6 * x[i - 1], 0.8);
        return lp;"""
    settings = {"model.parameters": [{"name": "x", "size": size}], "model.log_density": walk}
    sampler = {"chains": 99, "warmup": 150, "draws": 200, "threads_per_chain": team}
    shared = Sampling(cuda, settings | {"sampler": sampler}).run()
    assert_moments(shared, {f"x[{i}]": (0, 1) for i in range(size)})
    assert shared["tuning/step_size"] > 0.3  # A wrong product would force short steps.


@pytest.mark.parametrize(("method", "draws"), [("hmc", 400), ("metropolis", 1501)])
def test_arviz_and_xarray_read_the_result_and_agree(backend, method, draws):
    arviz = pytest.importorskip("arviz")
    extra = {
        "model.parameters": [{"name": "x"}, {"name": "w", "size": [2, 2], "lower": 0}],
        "model.data": {"y": [0.3, -1.2, 0.8, 2.1, 0.0]},
        "model.log_density": """return normal_lpdf(y, x, 1) + exponential_lpdf(w[0], 1)
                                       + lognormal_lpdf(w[1], 0, 0.5);""",
        "model.derived": [{"name": "fit", "size": 5, "group": "log_likelihood"}, {"name": "big"}],
        "model.generated": """for (int i = 0; i < 5; ++i) fit[i] = normal_lpdf(y[i], x, 1);
                              big = x > 0.5;""",
        "sampler": {"method": method, "chains": 6, "draws": draws, "thin": 2},
    }
    result = Sampling(backend, extra).run()
    data = arviz.from_netcdf("job.h5")
    table = arviz.summary(data, round_to="none")
    assert sorted(table.index) == sorted(summary(result, "mean"))
    for field in ("mean", "sd", "mcse_mean", "ess_bulk", "r_hat"):
        assert summary(result, field) == pytest.approx(dict(table[field]), rel=1e-4), field
    # From version 1, ArviZ's summary takes other tails by default than those of Vehtari et al.
    tails = arviz.ess(data, method="tail", prob=(0.05, 0.95))
    expected = [float(tails["x"]), *tails["w"].values.ravel()]
    sizes = [size for name, size in summary(result, "ess_tail").items() if name != "big"]
    assert sizes == pytest.approx(expected, rel=1e-4)
    assert summary(result, "q95")["x"] == pytest.approx(np.quantile(result["posterior/x"], 0.95))
    assert data.sample_stats["diverging"].dtype == bool
    loo = arviz.loo(data)
    assert 0.3 < (loo.p_loo if arviz.__version__.startswith("0.") else loo.p) < 3
    for engine in ("netcdf4", "h5netcdf"):
        with xarray.open_datatree("job.h5", engine=engine) as tree:
            assert tree["posterior/w"].dims == ("chain", "draw", "w_dim_0", "w_dim_1")


@pytest.mark.parametrize("method", ["metropolis", "hmc"])
def test_on_clusters(backend, method):
    # Steps are few and slow, so that one shows as progress even where launches wait for a busy GPU.
    # The pilot is short, so that most kills fall after it.
    turns = {"metropolis": 3000, "hmc": 600}[method] // (1 if backend == "cuda" else 30)
    settings = {
        "model.constants": {"turns": turns},
        "model.log_density": """real level = x;
            for (int i = 0; i < turns; ++i) level = cos(level);
            return level - 0.5 * x * x - 2 * square(y - 0.5 * x * x);""",
        "sampler.method": method,
        "sampler.proposal_sigma": None,
        "sampler.chains": 200,
        "sampler.warmup": 8 if backend == "cuda" else 100,
        "sampler.draws": 300,
        "sampler.thin": 3,
    }
    check_on_clusters(Sampling(backend, BANANA).but(settings))


def test_every_kind_of_result_is_drawn(normal):
    image = pytest.importorskip("matplotlib.image")
    jobs = [
        Sampling(normal.backend, BANANA | {"sampler.chains": 64}),
        normal.but({"sampler.store_chains": 0}),
        Sampling(
            normal.backend,
            {
                "sessions": {
                    "count": 999,
                    "spins": 9,
                    "tiers": [{"probability": 0.5, "multiplier": 1.5}],
                }
            },
        ),
    ]
    for job in jobs:
        job.run()
        subprocess.run([ROOT / "scripts/plot", "job.h5"], check=True)
        red, _, blue, _ = image.imread("job.png").T
        assert (blue > red + 0.2).sum() > 100  # The frames and labels are grey.
        os.remove("job.png")
