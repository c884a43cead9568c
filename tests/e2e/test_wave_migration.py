"""task = "migrate" puts reflectors in place, and the inversion example finds its model."""

import os
import subprocess
import sys

import numpy as np
import pytest
from harness import BIN, ROOT, Job, call, relative_error
from scipy.ndimage import gaussian_filter, laplace
from wave_truth import UNIFORM

MIGRATE = {"task": "migrate", "observed.file": "observed.h5"}


@pytest.fixture
def layered(backend):
    """A faster bed, whose faces lie midway between nodes, at 145 m and 255 m."""
    job = Job("kiln-wave", backend, UNIFORM).but(
        {
            "grid.nodes": [41, 41, 33],
            "boundary.width": 8,
            "time.duration": 0.45,
            "source.frequency": 22.0,
            "source.positions": [[200.0, 200.0, 10.0]],
            "receivers.positions": {"start": [0, 0, 10], "step": [20, 20, 0], "count": [21, 21, 1]},
        }
    )
    layers = [{"top": top, "value": value} for top, value in [(0, 2000), (150, 2100), (260, 2000)]]
    job.but({"model.velocity": {"layers": layers}}).call("-o", "observed.h5")
    return job.but(MIGRATE)


@pytest.mark.parametrize("subtract", [False, True])
def test_reflectors_stand_at_their_depths_with_their_signs(layered, subtract):
    result = layered.run({"imaging.subtract_modelled": subtract})
    deep = result["z"] >= 100
    depths, column = result["z"][deep], result["image"][deep, 20, 20]
    assert abs(depths[column.argmax()] - 145) <= 5
    # Migration does not know that the bed is faster, which lifts its base by 5 m.
    assert abs(depths[depths > 200][column[depths > 200].argmin()] - 250) <= 5


def test_the_image_is_the_filtered_correlation_over_the_illumination(layered):
    result = layered.run()
    light = result["illumination"]
    expected = -laplace(result["correlation"]) / (light + 1e-3 * light.mean())
    inner = (slice(1, -1),) * 3
    assert relative_error(result["image"][inner], expected[inner]) < 1e-9

    # In a uniform medium it is the wavelet's energy over (4πr)².
    energy = 3 / (4 * np.sqrt(2 * np.pi) * 22.0)
    assert light[21, 20, 20] == pytest.approx(energy / (4 * np.pi * 200) ** 2, rel=0.05)

    plain = layered.run(
        {"imaging.filter": False, "imaging.compensate": False, "output.arrays": ["image"]}
    )
    np.testing.assert_array_equal(plain["image"], result["correlation"])
    assert not {"traces", "correlation", "illumination"} & plain.keys()


def test_marmousi_reflectors_are_in_place(cuda, reference_data, report):
    true = np.load(reference_data / "marmousi/marmousi2_vp_481x141_25m.npy").T
    np.save("true.npy", true)
    np.save("smooth.npy", 1 / gaussian_filter(1 / true, 5, mode="nearest"))
    job = Job(
        "kiln-wave",
        cuda,
        {
            "grid.nodes": [481, 61, 141],
            "grid.spacing": 25.0,
            "model.velocity": {"file": "true.npy", "axes": "zx"},
            "time.duration": 3.6,
            "source.frequency": 6.0,
            "grid.allow_dispersion": True,
            "source.positions": {"start": [375, 750, 25], "step": [750, 0, 0], "count": [16, 1, 1]},
            "receivers.positions": {
                "start": [0, 0, 25],
                "step": [50, 100, 0],
                "count": [241, 16, 1],
            },
        },
    )
    job.call("-o", "observed.h5")
    smooth = {
        "model.velocity": {"file": "smooth.npy", "axes": "zx"},
        "imaging.subtract_modelled": True,
    }
    image = job.but(MIGRATE).run(smooth)["image"][:, 30]

    # The reflectivity, as a wavelet of that frequency sees it.
    reflectivity = -laplace(gaussian_filter(np.gradient(np.log(true), axis=0), 1.5))

    def likeness(shift):
        pair = np.roll(image, shift, axis=0)[25:120, 40:440], reflectivity[25:120, 40:440]
        return np.corrcoef(*(values.ravel() for values in pair))[0, 1]

    report("likeness", likeness(0))
    assert max(range(-6, 7), key=likeness) == 0
    assert likeness(0) > 0.5


def test_the_inversion_example_lowers_the_misfit_and_the_model_error(backend, report):
    config, true = ROOT / "configs/wave/crosswell.toml", np.load(ROOT / "data/wave/lens.npy")
    call("kiln-wave", config, "-o", "observed.h5", "--backend", backend)
    command = [sys.executable, ROOT / "scripts/invert", config, "observed.h5", "2000"]
    lines = subprocess.check_output(
        [*command, "--iterations", "4", "--", "--backend", backend],
        text=True,
        env=os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"},
    ).splitlines()
    misfit = float(lines[-2].split()[1])
    error = np.linalg.norm(np.load("inverted.npy") - true) / np.linalg.norm(2000.0 - true)
    report("misfit", misfit)
    report("model error", error)
    assert misfit < 0.1
    assert error < 0.8


def test_a_free_surface_is_no_reflector(layered):
    marine = layered.but({"boundary.free_surface": True, "imaging.subtract_modelled": True})
    image = marine.run()["image"]
    assert image[1:].any()
    assert not image[0].any()


def test_a_weight_scales_the_image_once(layered):
    np.save("weights.npy", [3.0])
    weighted = layered.run({"observed.weights": "weights.npy"})["image"]
    assert relative_error(weighted, 3 * layered.run()["image"]) < 1e-4
