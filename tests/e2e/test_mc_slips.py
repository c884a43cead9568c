"""The mistakes that people make in models, and what they are told."""

from pathlib import Path

import pytest
from mc_support import Sampling, assert_moments

MODEL = {
    "model.parameters": [{"name": "x"}],
    "model.data": {"y": [1, 2, 6], "X": [[1, 2], [3, 4]]},
    "sampler.method": "metropolis",
    "sampler.chains": 32,
    "sampler.draws": 2000,
}
DERIVED = {"model.log_density": "return -x * x;", "model.derived": [{"name": "d", "size": 2}]}


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("lp += -1/2 * x * x;", "1 / 2 is 0 in C++. Write 1.0 / 2"),
        ("lp += pow(fabs(x), 4 / 3);", "4 / 3 is 1 in C++"),
        ("lp += 1 / y.size() * x;", "Write 1.0 for 1"),
        ("if (!(0 < x < 1)) return -INFINITY;", "comparisons do not chain"),
        ("if (2 >= y[0] > x) return -INFINITY;", "comparisons do not chain"),
        ("normal_lpdf(y, x, 1);", "normal_lpdf is thrown away"),
        ("for (int i = 0; i < 3; ++i) poisson_log_lpmf(y[i], x);", "thrown away"),
        ("lp += x; + normal_lpdf(y, x, 1);", "thrown away"),
        ("real s; s += x;", "s is changed before it has a value"),
        ("real a = 0, s[2]; s[0] -= x;", "such as `= {}`"),
        ("lp += normal_lpdf(X[0, 1], x, 1);", "X[i][k]"),
        ("lp += normal_lpdf(x, 0, 10^2);", "pow(x, y)"),
        ("lp -= x**2;", "pow(x, y)"),
        ("y ~ normal(x, 1);", "not Stan"),
        ("target += x;", "not Stan"),
        ("for (i in 1:3) lp += x;", "Indices start at 0"),
        ("lp += normal_lpdf(y | x, 1);", "a comma for Stan's bar"),
        ("lp += normal_lpdf(y, x * y, 1);", "index it in a loop"),
        ("lp += poisson_lpdf(y, x);", "end in _lpmf"),
        ("lp += normal_rng(0, 1);", "Only model.generated"),
        ("lp += bernoulli_logit_lpmf(y, x);", "Data outside a density's support"),
    ],
)
def test_a_slip_is_named(line, words):
    code = f"real lp = -x * x;\n{line}\nreturn lp;"
    message = Sampling("cpu", MODEL).refusal({"model.log_density": code})
    assert words in message
    assert "model.log_density, line 2:" in message or "is -infinity" in message


@pytest.mark.parametrize("method", ["hmc", "metropolis"])
def test_code_that_only_resembles_a_slip_is_sampled(method):
    changes = {
        "model.functions": "real own_lpdf(real v) { return -v * v * 1 / 2; }",
        "model.log_density": """
            real target = 0, later, parts[2] = {};  // x ~ normal(0, 1/2), 0 < x^2 < 1
            later = own_lpdf(x);
            later += (double) 1 / 2 + 4 / 2;
            parts[1] += later;
            int one = 1;
            if (1 << one < 3 && one < static_cast<int>(2.5)) target += parts[0] + parts[1];
            target += one > 0 ? normal_lpdf(y, x, 1) : std_normal_lpdf(x);
            return target;""",
        "sampler.method": method,
    }
    assert_moments(Sampling("cpu", MODEL).run(changes), {"x": (9 / 4, 1 / 2)})


def test_derived_quantities_that_are_never_set():
    job = Sampling("cpu", MODEL).but(DERIVED)
    assert "would hide it" in job.refusal({"model.generated": "real d[2] = {x, x};"})
    assert "leaves d[1] unset" in job.run({"model.generated": "d[0] = x;"})["stdout"]


def test_a_table_of_other_columns_is_named():
    Path("d.csv").write_text("Height (cm),Weight\n170,60\n180,80\n")
    code = "real lp = 0; for (int i = 0; i < N; ++i) lp -= square(height[i] - x); return lp;"
    message = Sampling("cpu", MODEL).refusal({"model.data": "d.csv", "model.log_density": code})
    assert "none of its columns, which are Height, Weight" in message


def test_the_summary_says_what_a_histogram_misses(normal):
    half = {"name": "half", "variables": ["x"], "bins": 4, "range": [0, 50]}
    result = normal.run({"histogram": [half, half | {"name": "all", "range": [-50, 50]}]})
    share = 100 * (result["posterior/x"] < 0).mean()
    assert f"{share:.3g}% of draws miss the range of the histogram half" in result["stdout"]
    assert "histogram all" not in result["stdout"]


def test_a_parameter_without_a_prior_is_suspected():
    changes = {
        "model.parameters": [{"name": "x"}, {"name": "forgotten"}],
        "model.log_density": "return -x * x;",
        "sampler.method": "hmc",
        "sampler.chains": 4,
        "sampler.draws": 1000,
    }
    assert "Is the posterior proper?" in Sampling("cpu", MODEL).run(changes, status=3)["stdout"]
