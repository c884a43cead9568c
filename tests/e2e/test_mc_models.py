"""The model's language, data files, errors and cache."""

import json
import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import call
from mc_support import Sampling, assert_moments, moments_of
from scipy import stats

ROWS = {
    "model.parameters": [{"name": "a", "size": 2}],
    "model.log_density": """
        real lp = 0;
        for (int i = 0; i < y.size(); ++i) lp += normal_lpdf(y[i], a[group[i]], 1);
        return lp;""",
    "sampler": {"method": "metropolis", "chains": 16, "draws": 2000},
}
Y, GROUP = [1.5, -0.25, 2.5, 0.75], [0, 1, 0, 1]


def test_data_in_every_form_give_the_same_draws(backend):
    job = Sampling(backend, ROWS)
    expected = job.run({"model.data": {"y": Y, "group": GROUP}})
    assert_moments(expected, {"a[0]": (2, 0.5**0.5), "a[1]": (0.25, 0.5**0.5)}, 0.07)
    Path("d.json").write_text(
        json.dumps({"y": Y, "group": GROUP, "ragged": [[1], []], "note": "x"})
    )
    rows = list(zip(Y, GROUP, strict=True))
    Path("d.csv").write_text("name,Y,y,group\n" + "".join(f"kim,9,{y},{g}\n" for y, g in rows))
    lines = [
        "\ufeffTrial 3",
        "",
        '"y (cm)";group',
        *(f"{y};{g}".replace(".", ",") for y, g in rows),
    ]
    Path("excel.csv").write_bytes("\r\n".join([*lines, ";", ""]).encode())
    with h5py.File("d.h5", "w") as file:
        file["y"], file["group"] = np.float32(Y), np.int8(GROUP)
    np.save("y.npy", Y)
    Path("g.txt").write_text("0\n1\n0\n1\n")
    for data in ("d.json", "d.csv", "excel.csv", "d.h5", {"y": "y.npy", "group": "g.txt"}):
        assert (job.run({"model.data": data})["posterior/a"] == expected["posterior/a"]).all(), data


def test_bad_data_are_refused_by_name(backend):
    job = Sampling(backend, ROWS)
    message = job.refusal({"model.data": {"y": Y, "group": [1, 2, 1, 2]}})
    assert "model.log_density, line 3: index 2 is out of range for a" in message
    assert "start at 0" in message
    assert "index 0.5 is" in job.refusal({"model.data": {"y": Y, "group": [0, 0.5, 0, 1]}})
    assert "range for group" in job.refusal({"model.data": {"y": Y, "group": [0, 1]}}, "--check")
    message = job.refusal({"model.data": {"y": Y, "groups": GROUP}})
    assert "line 3" in message
    assert "The data and constants are groups, y" in message
    assert "model.data" in job.refusal({"model.data": "absent.json"})
    for text, words in [
        ('{"y": [1, null], "group": [0, 1]}', "element 1 of y is missing"),
        ('{"y": [[1], [2, 3]], "group": [0, 1]}', "y is not a rectangular array"),
        ('{"y": [1, 2], "a": 1}', "a is also the name of a parameter"),
        ('{"y": [1, 2', "parse error"),
    ]:
        Path("d.json").write_text(text)
        assert words in job.refusal({"model.data": "d.json"})
    for text, words in [
        ("1,0\n2,1\n", "give each column a name"),
        ("y,group\n1,0\nNA,1\n2,0\n", "d.csv:3"),
        ("name,y,group\nkim,NA,0\njo,1,1\nal,2,0\n", 'd.csv:2: "NA"'),
    ]:
        Path("d.csv").write_text(text)
        assert words in job.refusal({"model.data": "d.csv"})


@pytest.mark.parametrize("gap", ["", '""', " "])
def test_an_empty_row_in_one_column_may_be_a_missing_value(normal, gap):
    job = normal.but({"model.log_density": "return normal_lpdf(y, x, 1);"})
    for data in ("y.csv", {"y": "y.csv"}):
        Path("y.csv").write_text(f"y\n1.5\n{gap}\n2.5\n5\n")
        assert "y.csv:3: this row is empty" in job.refusal({"model.data": data})
    for text in (f"y\n1.5\n2.5\n5\n{gap}\n", "y\r\r\n1.5\r\r\n2.5\r\r\n5\r\r\n"):
        Path("y.csv").write_text(text)
        assert_moments(job.run({"model.data": "y.csv"}), {"x": (3, 3**-0.5)})


def test_errors_name_the_users_line(backend):
    def refusal(body, table=""):
        text = f'[model]\nparameters = [{{ name = "x" }}]\nlog_density = """\n{body}\n"""\n{table}'
        Path("job.toml").write_text(text)
        return call("kiln-mc", "job.toml", "--backend", backend, status=2).stderr

    message = refusal("real lp = 0;\nlp += normal_lpdf(x, 0);\nreturn lp;")
    assert "job.toml:5: model.log_density, line 2:" in message
    assert "\n    lp += normal_lpdf(x, 0);" in message
    assert "job.toml:5:" in refusal("real lp = 0;\nlp += (x;\nreturn lp;")
    assert "job.toml:4:" in refusal("real lp = -x * x;")
    assert "job.toml:6: model.functions, line 1" in refusal(
        "return f(x);", 'functions = "real f(real v) { return w; }"'
    )
    assert "range for a local array" in refusal("real t[2] = {x, x};\nreturn -square(t[4 / 2]);")
    Path("model.hpp").write_text("// A slip.\r\nreturn -x * z;\r\n")
    job = Sampling(backend, {"model.parameters": [{"name": "x"}], "model.file": "model.hpp"})
    assert "model.hpp:2:" in job.refusal()


def test_a_model_without_a_gradient_is_pointed_to_metropolis(normal):
    job = normal.but({"model.log_density": "double v = x;\nreturn -0.5 * v * v;"})
    message = job.refusal({"sampler.method": "hmc"})
    assert "line 1" in message
    assert 'sampler.method = "metropolis"' in message
    job.call()
    with h5py.File("job.h5") as result:
        assert result["summary/sd"][0] == pytest.approx(1, rel=0.05)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"model.parameters": [{"name": "x; int y"}]}, "must be a name"),
        ({"model.parameters": [{"name": "x"}, {"name": "x"}]}, "declared twice"),
        ({"model.parameters": [{"name": "x", "size": "K"}]}, "size = 'K'"),
        ({"model.parameters": [{"name": "x", "size": 513}]}, "from 1 to 512"),
        ({"model.parameters": [{"name": "x", "lower": 2, "upper": 1}]}, "must be above lower"),
        (
            {"model.parameters": [{"name": "x", "lower": 0}], "sampler.initial": {"x": 0}},
            "strictly inside",
        ),
        ({"sampler.method": "hmc", "sampler.proposal_sigma": 1}, "needs method"),
        (
            {"histogram": [{"name": "h", "variables": ["y"], "bins": 2, "range": [0, 1]}]},
            "nearest is x",
        ),
    ],
)
def test_bad_settings_are_refused(normal, changes, words):
    assert words in normal.refusal(changes).replace('"', "'")


def test_the_cache_serves_new_values_and_survives_crowds_and_damage(normal, monkeypatch):
    monkeypatch.setenv("KILN_CACHE", str(Path("cache").resolve()))
    commands = [normal.command("-o", f"{i}.h5", "--quiet") for i in range(2)]
    assert [job.wait() for job in [subprocess.Popen(command) for command in commands]] == [0, 0]
    moved = normal.run({"model.constants": {"centre": 3.0, "width": 2.0}})
    assert "compiled" not in moved["stderr"]
    assert_moments(moved, {"x": (3, 2)})
    for entry in Path("cache/models").iterdir():  # A GPU's model has one for each kernel.
        assert not entry.suffix
        os.truncate(entry, entry.stat().st_size - 100)
        assert "compiled" in normal.run()["stderr"]


def test_transforms_carry_their_jacobians(backend):
    settings = {
        "model.parameters": [
            {"name": "low", "lower": "edge"},
            {"name": "high", "upper": -1},
            {"name": "both", "lower": -1, "upper": 3},
            {"name": "rising", "size": 3, "type": "ordered"},
            {"name": "waits", "size": 2, "type": "ordered", "lower": 0},
            {"name": "shares", "size": [2, 3], "type": "simplex"},
        ],
        "model.data": {"edge": 2, "alpha": [2, 3, 5]},
        "model.log_density": """return edge - low + high + std_normal_lpdf(rising) - sum(waits)
                                       + dirichlet_lpdf(shares[0], alpha);""",
        "sampler.chains": 128,
        "sampler.initial": {"shares": [[0.2, 0.3, 0.5], [0.1, 0.1, 0.8]], "waits": [1, 2]},
    }
    chance = np.random.default_rng(1)
    truth = {"low": (3, 1), "high": (-2, 1), "both": (1, 4 / 12**0.5)}
    truth |= moments_of("rising", np.sort(chance.normal(size=(10**6, 3))))
    truth |= moments_of("waits", np.sort(chance.exponential(size=(10**6, 2))))
    for row, alpha in enumerate([[2, 3, 5], [1, 1, 1]]):
        exact = stats.dirichlet(alpha)
        truth |= {f"shares[{row}, {i}]": (exact.mean()[i], exact.var()[i] ** 0.5) for i in range(3)}
    assert_moments(Sampling(backend, settings).run(), truth, 0.02, 0.03)


def test_derived_quantities_and_their_random_numbers(backend):
    settings = {
        "model.parameters": [{"name": "x"}],
        "model.data": {"n": 7, "d": 2, "K": 40},
        "model.log_density": "return std_normal_lpdf(x);",
        "model.derived": [
            {"name": "replicas", "size": "K", "group": "posterior_predictive"},
            {"name": "ratio"},
            {"name": "next"},
        ],
        "model.generated": """ratio = n / d; next = normal_rng(x, 2);
                              for (int k = 0; k < K; ++k) replicas[k] = k + uniform_rng(0, 1);""",
        "sampler": {"chains": 70, "store_chains": 21, "draws": 500},
    }
    result = Sampling(backend, settings).run()
    assert (result["posterior/ratio"] == 3.5).all()
    assert_moments(result, {"next": (0, 5**0.5)}, 0.03, 0.03)
    noise = result["posterior_predictive/replicas"] - np.arange(40)
    assert noise.shape == (21, 500, 40)
    assert stats.kstest(noise.ravel(), "uniform").pvalue > 1e-3
