"""Exact solutions of the wave equation, and the medium that most tests use."""

import numpy as np

VELOCITY = 2000.0
FREQUENCY = 15.0
DELAY = 0.1

UNIFORM = {
    "grid.spacing": 10.0,
    "model.velocity": VELOCITY,
    "source.frequency": FREQUENCY,
    "time.sample_interval": 0.002,
}


def ricker(time, frequency=FREQUENCY):
    a = (np.pi * frequency * time) ** 2
    return (1 - 2 * a) * np.exp(-a)


def point_source(source, receivers, time, wavelet=ricker, delay=DELAY):
    """Pressure as [receiver..., time]."""
    distance = np.linalg.norm(np.asarray(receivers, float) - source, axis=-1)[..., None]
    return wavelet(time - delay - distance / VELOCITY) / (4 * np.pi * distance)


def under_free_surface(source, receivers, time):
    image = np.multiply(source, [1, 1, -1])
    return point_source(source, receivers, time) - point_source(image, receivers, time)


def worst_error(traces, expected):
    """The largest relative L2 error of any one trace."""
    return np.max(np.linalg.norm(traces - expected, axis=-1) / np.linalg.norm(expected, axis=-1))


def rough_model(nodes, seed=0):
    """As [z, y, x], with no two neighbours alike."""
    return np.random.default_rng(seed).uniform(1500, 4500, nodes[::-1]).astype(np.float32)
