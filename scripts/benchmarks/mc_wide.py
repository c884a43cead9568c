"""Jobs that take kiln-mc through each of its features, at small, large and awkward sizes."""

from collections.abc import Iterator
from typing import Any

import numpy as np

Settings = dict[str, Any]


def model(log_density: str, data: object = None, **sizes: int) -> Settings:
    """A parameter named s is positive."""
    parameters = [
        {"name": name, "size": size} | ({"lower": 0} if name == "s" else {})
        for name, size in sizes.items()
    ]
    settings = {"model.parameters": parameters, "model.log_density": log_density}
    return settings | ({"model.data": data} if data else {})


def table(name: str, **columns: Any) -> str:  # noqa: ANN401
    rows = np.column_stack(list(columns.values()))
    np.savetxt(name, rows, "%.6g", ",", header=",".join(columns), comments="")
    return name


def autoregression(size: int) -> Settings:
    return model(
        """real lp = std_normal_lpdf(x[0]);
           for (int i = 1; i < x.size(); ++i) lp += normal_lpdf(x[i], 0.7 * x[i - 1], 0.7);
           return lp;""",
        x=size,
    )


def logistic(rows: int, size: int) -> Settings:
    chance = np.random.default_rng(1)
    x = chance.normal(size=(rows, size))
    np.save(f"x{rows}.npy", x)
    np.save(f"y{rows}.npy", 1.0 * (x @ chance.normal(0, 0.3, size) > chance.logistic(size=rows)))
    return model(
        """real lp = normal_lpdf(b, 0, 2.5);
           for (int i = 0; i < y.size(); ++i) lp += bernoulli_logit_lpmf(y[i], dot(X[i], b));
           return lp;""",
        {"X": f"x{rows}.npy", "y": f"y{rows}.npy"},
        b=size,
    )


def grouped(rows: int, groups: int) -> Settings:
    chance = np.random.default_rng(2)
    group = chance.integers(0, groups, rows)
    y = chance.normal(chance.normal(1, 0.6, groups)[group], 1.5)
    return model(
        """real lp = normal_lpdf(m, 0, 5) + normal_lpdf(s, 0, 2) + std_normal_lpdf(z);
           for (int i = 0; i < N; ++i) lp += normal_lpdf(y[i], m[0] + s[0] * z[group[i]], s[1]);
           return lp;""",
        table(f"groups{groups}.csv", group=group, y=y),
        m=1,
        s=2,
        z=groups,
    )


def counts(rows: int) -> Settings:
    chance = np.random.default_rng(3)
    x = chance.normal(size=rows)
    y = chance.poisson(np.exp(1 + 0.4 * x) * chance.gamma(4, 1 / 4, rows))
    return model(
        """real lp = normal_lpdf(b, 0, 2) + gamma_lpdf(s, 2, 0.2);
           for (int i = 0; i < N; ++i)
             lp += neg_binomial_2_log_lpmf(y[i], b[0] + b[1] * x[i], s[0]);
           return lp;""",
        table("counts.csv", x=x, y=y),
        b=2,
        s=1,
    )


def line(rows: int) -> Settings:
    x, noise = np.random.default_rng(4).normal(size=(2, rows))
    return model(
        """real lp = normal_lpdf(b, 0, 5) + normal_lpdf(s, 0, 5);
           for (int i = 0; i < N; ++i) lp += normal_lpdf(y[i], b[0] + b[1] * x[i], s[0]);
           return lp;""",
        table(f"line{rows}.csv", x=x, y=1 + 2 * x + noise),
        b=2,
        s=1,
    )


def sampler(**keys: object) -> Settings:
    return {f"sampler.{key}": value for key, value in keys.items()}


def sessions(count: int, spins: int, tiers: int = 3, **keys: object) -> Settings:
    prizes = [{"probability": 0.3 / tiers, "multiplier": 1 + 4 * i / tiers} for i in range(tiers)]
    return {"sessions": {"count": count, "spins": spins, "tiers": prizes} | keys}


def jobs(gpu: bool) -> Iterator[tuple[str, Settings]]:
    """Each writes its data into the working directory. The CPU gets less to do."""
    less = 1 if gpu else 32
    brief = sampler(chains=1024 // less, warmup=300, draws=300)
    walk = autoregression(2) | sampler(method="metropolis")
    replicas = {
        "model.derived": [
            {"name": "fit", "size": "N", "group": "log_likelihood"},
            {"name": "again", "size": "N", "group": "posterior_predictive"},
        ],
        "model.generated": """for (int i = 0; i < N; ++i) {
            fit[i] = normal_lpdf(y[i], b[0] + b[1] * x[i], s[0]);
            again[i] = normal_rng(b[0] + b[1] * x[i], s[0]); }""",
    }
    plane = {"name": "h", "variables": ["x[0]", "x[1]"], "bins": 2000, "range": [[-4, 4]] * 2}
    streak = {"mode": "streak", "streak": {"bonus": 0.5, "cap": 3}, "bankroll": 40}

    yield "HMC, 4 chains", autoregression(3) | sampler(chains=4)
    yield "HMC, 100 parameters", autoregression(100) | brief
    yield "HMC, 47 groups", grouped(500, 47) | brief
    yield "HMC, 200 groups", grouped(2000, 200) | brief
    yield "HMC, logistic with 20 predictors", logistic(10_000 // less, 20) | brief
    yield "HMC, logistic with 60 predictors", logistic(2000, 60) | brief
    yield "HMC, negative binomial", counts(1000) | brief
    yield "HMC, long CSV file", line(500_000 // less) | brief | sampler(chains=64)
    yield "HMC, predictions", line(201) | replicas | brief
    yield "Metropolis, all draws stored", walk | sampler(chains=40_001 // less)
    yield "Metropolis, 4 long chains", walk | sampler(chains=4, draws=1_000_001)
    yield (
        "Metropolis, many chains and bins",
        walk | sampler(chains=10_000_000 // less**2, store_chains=0) | {"histogram": [plane]},
    )
    yield "Metropolis, 30 parameters", autoregression(30) | sampler(method="metropolis", chains=256)
    yield "Sessions, stored", sessions(10_000_001 // less, 100)
    yield "Sessions, many and short", sessions(10**9 // less**2, 10, store=False)
    yield "Sessions, few and long", sessions(1000 // less, 10**7)
    yield "Sessions, 64 tiers and streaks", sessions(1_000_000 // less, 1000, 64, **streak)
    yield "HMC, 500 parameters", autoregression(500) | brief
