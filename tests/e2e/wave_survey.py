"""A small survey over smooth random models, for the tests of gradients."""

import numpy as np
import pytest
from harness import Job
from scipy.ndimage import gaussian_filter
from wave_truth import UNIFORM

NODES = [30, 17, 22]
SHAPE = NODES[::-1]
GRADIENT = {"task": "gradient", "observed.file": "observed.h5"}


def smooth_noise(seed, shape=SHAPE, width=2.0):
    values = gaussian_filter(np.random.default_rng(seed).normal(size=shape), width)
    return values / np.abs(values).max()


def model(seed):
    """Its lowest and highest values, which tune the boundaries, are at two fixed nodes."""
    velocity = 2200 + 200 * smooth_noise(seed)
    velocity[10, 8, 14:16] = 1900, 2500
    return velocity


def run_with(job, velocity, changes=None):
    np.save("velocity.npy", velocity.astype(np.float32))
    return job.run(changes)


def observe(job, velocity):
    np.save("true.npy", velocity.astype(np.float32))
    job.but({"model.velocity": "true.npy"}).call("-o", "observed.h5", "--overwrite")
    return job.but(GRADIENT)


@pytest.fixture
def survey_job(backend):
    """Sources and receivers are off the nodes, and close to several faces."""
    return Job("kiln-wave", backend, UNIFORM).but(
        {
            "model.velocity": "velocity.npy",
            "time.duration": 0.3,
            "source.positions": [[33.0, 81.0, 12.0], [255.5, 4.0, 151.0]],
            "receivers.positions": {"start": [5, 22, 17], "step": [55, 60, 0], "count": [6, 3, 1]},
        }
    )


@pytest.fixture
def observed_job(survey_job):
    np.save("velocity.npy", model(2))
    return observe(survey_job.but({"boundary.width": 6}), model(1))
