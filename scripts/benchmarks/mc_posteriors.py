"""Six posteriors of posteriordb as Kiln models. Their data are outside the project."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

POSITIVE = {"lower": 0}
SHARE = {"lower": 0, "upper": 1}


@dataclass
class Posterior:
    key: str
    parameters: list[dict[str, Any]]
    log_density: str
    extra: dict[str, Any] = field(default_factory=dict)

    def entry(self, folder: Path) -> dict[str, Any]:
        return dict(json.loads((folder / "reference.json").read_text())[self.key])

    def data(self, folder: Path) -> dict[str, Any]:
        data = dict(json.loads((folder / self.entry(folder)["data_file"]).read_text()))
        if "X_levels" not in data:
            return data
        coded = zip(data["X_levels"], data["X_index"], strict=True)
        columns = np.array([np.take(levels, index) for levels, index in coded]).T[:, 1:]
        return {"N": data["N"], "Y": data["Y"], "Z": (columns - columns.mean(0)).tolist()}

    def settings(self, folder: Path) -> dict[str, Any]:
        """By dotted keys. Writes the data into the working directory."""
        Path("data.json").write_text(json.dumps(self.data(folder)))
        return {
            "model.parameters": self.parameters,
            "model.data": "data.json",
            "model.log_density": self.log_density,
        } | self.extra

    def errors(self, folder: Path, found: dict[str, tuple[float, float]]) -> tuple[float, float]:
        """The worst of the means, in sds, and of the sds. The reference counts from 1."""
        of_means, of_sds = [], []
        for label, truth in self.entry(folder)["parameters"].items():
            name, _, index = label.rstrip("]").partition("[")
            mean, sd = found[f"{name}[{int(index) - 1}]" if index else name]
            of_means.append(abs(mean - truth["mean"]) / truth["sd"])
            of_sds.append(abs(sd / truth["sd"] - 1))
        return float(np.max(of_means)), float(np.max(of_sds))


POSTERIORS = {
    "eight_schools": Posterior(
        "eight_schools-eight_schools_noncentered",
        [{"name": "mu"}, {"name": "tau"} | POSITIVE, {"name": "z", "size": "J"}],
        """
        real lp = normal_lpdf(mu, 0, 5) + cauchy_lpdf(tau, 0, 5);
        for (int j = 0; j < J; ++j)
          lp += normal_lpdf(z[j], 0, 1) + normal_lpdf(y[j], mu + tau * z[j], sigma[j]);
        return lp;""",
        {
            "model.derived": [{"name": "theta", "size": "J"}],
            "model.generated": "for (int j = 0; j < J; ++j) theta[j] = mu + tau * z[j];",
        },
    ),
    "kidiq": Posterior(
        "kidiq-kidscore_momiq",
        [{"name": "beta", "size": 2}, {"name": "sigma"} | POSITIVE],
        """
        real lp = cauchy_lpdf(sigma, 0, 2.5);
        for (int i = 0; i < N; ++i)
          lp += normal_lpdf(kid_score[i], beta[0] + beta[1] * mom_iq[i], sigma);
        return lp;""",
    ),
    "garch": Posterior(
        "garch-garch11",
        [
            {"name": "mu"},
            {"name": "alpha0"} | POSITIVE,
            {"name": "alpha1"} | SHARE,
            {"name": "w"} | SHARE,
        ],
        """
        real decay = (1 - alpha1) * w;
        real v = sigma1 * sigma1;
        real lp = log1m(alpha1);
        for (int t = 0; t < T; ++t) {
          lp += normal_lpdf(y[t], mu, sqrt(v));
          v = alpha0 + alpha1 * square(y[t] - mu) + decay * v;
        }
        return lp;""",
        {"model.derived": [{"name": "beta1"}], "model.generated": "beta1 = (1 - alpha1) * w;"},
    ),
    "gauss_mix": Posterior(
        "low_dim_gauss_mix-low_dim_gauss_mix",
        [
            {"name": "mu", "size": 2, "type": "ordered"},
            {"name": "sigma", "size": 2} | POSITIVE,
            {"name": "theta"} | SHARE,
        ],
        """
        real lp = normal_lpdf(mu, 0, 2) + normal_lpdf(sigma, 0, 2) + beta_lpdf(theta, 5, 5);
        for (int i = 0; i < N; ++i)
          lp += log_mix(theta, normal_lpdf(y[i], mu[0], sigma[0]),
                        normal_lpdf(y[i], mu[1], sigma[1]));
        return lp;""",
    ),
    "kilpisjarvi": Posterior(
        "kilpisjarvi_mod-kilpisjarvi",
        [{"name": "alpha"}, {"name": "beta"}, {"name": "sigma"} | POSITIVE],
        """
        real lp = normal_lpdf(alpha, pmualpha, psalpha) + normal_lpdf(beta, pmubeta, psbeta);
        for (int i = 0; i < N; ++i) lp += normal_lpdf(y[i], alpha + beta * x[i], sigma);
        return lp;""",
    ),
    "diamonds": Posterior(
        "diamonds-diamonds",
        [{"name": "b", "size": 24}, {"name": "Intercept"}, {"name": "sigma"} | POSITIVE],
        """
        real lp = normal_lpdf(b, 0, 1) + student_t_lpdf(Intercept, 3, 8, 10)
                  + student_t_lpdf(sigma, 3, 0, 10);
        for (int i = 0; i < N; ++i) lp += normal_lpdf(Y[i], Intercept + dot(Z[i], b), sigma);
        return lp;""",
    ),
}
