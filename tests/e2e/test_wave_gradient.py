"""task = "gradient", against differences of the misfit and against Deepwave."""

import h5py
import numpy as np
import pytest
from cluster_checks import check_on_clusters
from harness import Job, load, relative_error
from scipy.ndimage import gaussian_filter
from wave_truth import FREQUENCY, UNIFORM, ricker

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
def survey(backend):
    """Sources and receivers are off the nodes, and close to several faces."""
    return Job("kiln-wave", backend, UNIFORM).but(
        {
            "model.velocity": "velocity.npy",
            "time.duration": 0.3,
            "source.positions": [[33.0, 81.0, 12.0], [255.5, 4.0, 151.0]],
            "receivers.positions": {"start": [5, 22, 17], "step": [55, 60, 0], "count": [6, 3, 1]},
        }
    )


def direction(name):
    change = np.zeros(SHAPE)
    if name == "everywhere":
        change[:] = np.abs(smooth_noise(7))
    elif name == "one node":
        change[4, 9, 12] = 3
    elif name == "top face":
        change[0] = 1
    elif name == "side face":
        change[:, 0] = 1
    else:
        change[:2, :2, :2] = 3
    change[10, 8, 14:16] = 0
    return change


@pytest.mark.parametrize(
    ("changes", "directions"),
    [
        ({}, ["everywhere", "one node", "top face", "side face", "corner"]),
        ({"boundary.kind": "sponge", "boundary.width": 10}, ["everywhere", "side face"]),
        (
            {
                "boundary.free_surface": True,
                "boundary.width": 10,
                "grid.spacing": [10.0, 11.0, 8.0],
            },
            ["everywhere", "side face"],
        ),
        ({"grid.order": 4, "source.frequency": 12.0, "boundary.width": 10}, ["everywhere"]),
    ],
    ids=["default", "sponge", "free surface", "order 4"],
)
def test_gradient_against_central_differences(survey, changes, directions, report):
    forward = survey.but(changes)
    job = observe(forward, model(1))
    observed = load("observed.h5")["traces"].astype(np.float64)
    result = run_with(job, model(2))
    assert result["gradient"].shape == tuple(SHAPE)
    assert result["misfit"] == pytest.approx(np.sum((result["traces"] - observed) ** 2) / 2)
    assert result["misfit"] == pytest.approx(result["shot_misfit"].sum())

    def misfit(velocity):
        return np.sum((run_with(forward, velocity)["traces"] - observed) ** 2) / 2

    for name in directions:
        # Signs that agree with the gradient's keep the difference clear of cancellation.
        change = 10 * direction(name) * np.sign(result["gradient"])
        expected = (misfit(model(2) + change) - misfit(model(2) - change)) / 2
        error = abs(np.sum(result["gradient"] * change) / expected - 1)
        report(name, error)
        assert error < 0.01, name


def test_gradient_agrees_with_deepwave(survey, report):
    deepwave, torch = pytest.importorskip("deepwave"), pytest.importorskip("torch")
    shape, spacing, substeps = (40, 36, 50), 10.0, 8
    sources = np.array([[8, 18, 12], [10, 16, 36]])
    receivers = np.array([[9, y, x] for y in (10, 18, 26) for x in range(6, 45, 4)])
    forward = survey.but(
        {
            "time.duration": 0.4,
            "source.positions": sources[:, ::-1] * spacing,
            "receivers.positions": receivers[:, ::-1] * spacing,
        }
    )
    start = 2200 + 100 * smooth_noise(3, shape, 4)
    result = run_with(observe(forward, start + 200 * smooth_noise(4, shape)), start)

    def tensor(values, dtype=torch.float32):
        return torch.tensor(np.array(values), dtype=dtype, device=survey.backend)

    # Deepwave does not correct for its time step, so it gets a short one.
    step = 0.002 / substeps
    wavelet = ricker(np.arange(200 * substeps + 1) * step - 1.5 / FREQUENCY)
    velocity = tensor(start).requires_grad_()
    for source, observed in zip(sources, load("observed.h5")["traces"], strict=True):
        traces = deepwave.scalar(
            velocity,
            spacing,
            step,
            source_amplitudes=tensor([[wavelet]]),
            source_locations=tensor([[source]], torch.long),
            receiver_locations=tensor([receivers], torch.long),
            accuracy=8,
            pml_freq=FREQUENCY,
        )[-1][0, :, ::substeps]
        # In Deepwave's units, which keep the gradient well inside float32.
        ((traces + spacing**3 * tensor(observed)) ** 2).sum().backward()
    error = relative_error(result["gradient"], velocity.grad.cpu().numpy() / 2 / spacing**6)
    report("error", error)
    assert error < 0.02


@pytest.fixture
def quick(survey):
    np.save("velocity.npy", model(2))
    return observe(survey.but({"boundary.width": 6}), model(1))


def test_the_true_model_has_no_misfit(quick):
    result = run_with(quick, model(1), {"time.duration": None, "time.sample_interval": None})
    assert result["misfit"] == 0
    assert not result["gradient"].any()


def test_recomputing_the_forward_field_changes_no_bit(quick):
    recomputing = quick.but({"imaging.forward_field": "recompute"})
    assert "recomputed" in recomputing.call("--check").stdout
    np.testing.assert_array_equal(recomputing.run()["gradient"], quick.run()["gradient"])


def test_weights_and_nan_leave_samples_out(quick):
    observed = load("observed.h5")["traces"]
    weights = np.random.default_rng(0).uniform(0, 2, observed.shape[1:])
    np.save("weights.npy", weights)
    result = quick.run({"observed.weights": {"file": "weights.npy"}})
    weighted = weights * (result["traces"] - observed)
    assert result["misfit"] == pytest.approx(np.sum(weighted**2) / 2, rel=1e-5)

    # The same adjoint sources, from other data with no weights.
    with h5py.File("observed.h5", "r+") as file:
        file["traces"][:] = result["traces"] - weights * weighted
    assert relative_error(quick.run()["gradient"], result["gradient"]) < 1e-3

    mask = np.ones(observed.shape)
    mask[0, 3] = mask[1, :, 90:] = 0
    np.save("weights.npy", np.asfortranarray(mask))
    masked = quick.run({"observed.weights": "weights.npy"})
    with h5py.File("observed.h5", "r+") as file:
        file["traces"][:] = np.where(mask, file["traces"][:], np.nan)
    np.testing.assert_array_equal(quick.run()["gradient"], masked["gradient"])


def test_units_only_scale_the_gradient(survey):
    survey = survey.but({"boundary.width": 6})
    expected = run_with(observe(survey, model(1)), model(2))["gradient"]
    faint = observe(survey.but({"source.amplitude": 1e-24}), model(1))
    assert relative_error(run_with(faint, model(2))["gradient"] * 1e48, expected) < 1e-4


@pytest.mark.parametrize("file", ["observed.h5", "observed.sgy"])
def test_geometry_comes_from_the_observed_file(survey, file):
    streamer = survey.but(
        {
            "boundary.width": 6,
            "receivers.positions": {"start": [20, 0, 5], "step": [30, 0, 0], "count": [7, 1, 1]},
            "receivers.relative": True,
            "receivers.outside": "drop",
        }
    )
    observe(streamer.but({"output.segy": "observed.sgy"}), model(1))
    expected = run_with(streamer.but(GRADIENT), model(2))
    assert np.isnan(expected["traces"]).any()
    result = streamer.but(GRADIENT).run(
        {
            "observed.file": file,
            "source.positions": "observed",
            "receivers.positions": "observed",
            **dict.fromkeys(["receivers.relative", "receivers.outside", "time.duration"]),
            "time.sample_interval": None,
        }
    )
    assert result["misfit"] == pytest.approx(expected["misfit"], rel=1e-5)
    assert relative_error(result["gradient"], expected["gradient"]) < 1e-5


def test_segy_from_the_field_may_be_in_feet_unsorted_and_uneven(quick):
    segyio = pytest.importorskip("segyio")
    observed, fields = load("observed.h5"), segyio.TraceField
    pairs = [(shot, i) for i in range(18) for shot in range(2) if shot == 0 or i < 11]
    spec = segyio.spec()
    spec.format, spec.samples, spec.tracecount = 1, np.arange(151) * 2, len(pairs)
    with segyio.create("field.sgy", spec) as file:
        file.bin.update({segyio.BinField.MeasurementSystem: 2})
        for trace, (shot, i) in enumerate(pairs):
            source, group = (
                np.round(position / 0.3048 * 1000).astype(int)
                for position in (
                    observed["source_position"][shot, 0],
                    observed["receiver_position"][shot, i],
                )
            )
            file.trace[trace] = observed["traces"][shot, i]
            file.header[trace] = {
                fields.FieldRecord: 100 + shot,
                fields.SourceGroupScalar: -1000,
                fields.ElevationScalar: -1000,
                fields.SourceX: source[0],
                fields.SourceY: source[1],
                fields.SourceDepth: source[2] + 7000,
                fields.SourceSurfaceElevation: 7000,
                fields.GroupX: group[0],
                fields.GroupY: group[1],
                fields.ReceiverGroupElevation: -group[2],
            }
    with h5py.File("observed.h5", "r+") as file:
        file["traces"][1, 11:] = np.nan
    result = quick.run({"observed.file": "field.sgy", "receivers.positions": "observed"})
    assert relative_error(result["gradient"], quick.run()["gradient"]) < 1e-3


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"source.positions": [[33.0, 81.0, 12.0]]}, "gives 1 shot, but observed.h5 has 2"),
        (
            {"source.positions": [[33.0, 81.0, 12.0], [255.5, 4.0, 150.0]]},
            "source 0 of shot 1 is at (255.5, 4, 150), but observed.h5 has it at (255.5, 4, 151)",
        ),
        ({"receivers.positions": [[5, 22, 17]]}, "gives 1 receiver, but observed.h5 has 18"),
        (
            {
                "receivers.positions": {
                    "start": [5, 22, 17],
                    "step": [55, 61, 0],
                    "count": [6, 3, 1],
                }
            },
            "receiver 6 of shot 0 is at (5, 83, 17)",
        ),
        ({"time.sample_interval": 0.004}, "sampled every 0.002 s"),
        ({"time.duration": 0.31}, "end at 0.3 s"),
        ({"observed.file": "velocity.npy"}, "HDF5"),
        ({"observed.file": None}, "observed.file"),
        ({"observed.weights": "velocity.npy"}, "does not broadcast to the 2 x 18 x 151"),
        ({"snapshots.interval": 0.1}, 'needs task = "forward"'),
        ({"imaging.filter": False}, 'needs task = "migrate"'),
        ({"task": "forward"}, 'needs task = "gradient" or "migrate"'),
    ],
)
@pytest.mark.parametrize("backend", ["cpu"])
def test_what_does_not_match_is_named(quick, changes, words):
    assert words in quick.refusal(changes)


@pytest.mark.parametrize("task", ["gradient", "migrate"])
def test_imaging_on_clusters(survey, task):
    shots = 40 if survey.backend == "cuda" else 4
    sources = {"start": [33, 81, 12], "step": [5, 0, 0], "count": [shots, 1, 1]}
    np.save("velocity.npy", model(2))
    job = observe(survey.but({"source.positions": sources, "boundary.width": 12}), model(1))
    check_on_clusters(job.but({"task": task, "imaging.forward_field": "recompute"}))
