"""What the tests of kiln-mc share."""

import sys

import numpy as np
from harness import ROOT, Job, load

sys.path.append(str(ROOT / "scripts"))

NORMAL = {
    "model.parameters": [{"name": "x"}],
    "model.constants": {"centre": 0.0, "width": 1.0},
    "model.log_density": "return normal_lpdf(x, centre, width);",
    "sampler.method": "metropolis",
    "sampler.chains": 64,
    "sampler.warmup": 300,
    "sampler.draws": 1000,
}


class Sampling(Job):
    """A run must get the fast form of its model, or the tests would not be of that."""

    def but(self, changes):
        return Sampling(self.backend, super().but(changes).settings)

    def __init__(self, backend, settings):
        super().__init__("kiln-mc", backend, settings)

    def run(self, changes=None, status=0):
        done = self.but(changes or {}).call("--overwrite", status=status)
        assert "slower form" not in done.stderr
        return load("job.h5") | {"stdout": done.stdout, "stderr": done.stderr}

    def refusal(self, changes=None, *extra):
        return super().refusal(changes, "--overwrite", *extra)


def summary(result, field):
    names = [name.decode() for name in result["summary/name"]]
    return dict(zip(names, result[f"summary/{field}"], strict=True))


def assert_moments(result, truth, mean_within=0.05, sd_within=0.05):
    """`truth` has the mean and sd by name. Means are measured in sds."""
    means, sds = summary(result, "mean"), summary(result, "sd")
    for name, (mean, sd) in truth.items():
        assert abs(means[name] - mean) < mean_within * sd, (name, means[name], mean)
        assert abs(sds[name] / sd - 1) < sd_within, (name, sds[name], sd)


def moments_of(name, draws):
    """As assert_moments takes them, from an array [draw] or [draw, element]."""
    if draws.ndim == 1:
        return {name: (draws.mean(), draws.std())}
    return {f"{name}[{i}]": (np.mean(own), np.std(own)) for i, own in enumerate(draws.T)}
