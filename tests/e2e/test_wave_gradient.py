"""task = "gradient", against differences of the misfit and against Deepwave."""

import h5py
import numpy as np
import pytest
from cluster_checks import check_on_clusters
from harness import load, relative_error
from wave_survey import SHAPE, model, observe, run_with, smooth_noise
from wave_truth import FREQUENCY, ricker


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
def test_gradient_against_central_differences(survey_job, changes, directions, report):
    forward = survey_job.but(changes)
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


def test_gradient_agrees_with_deepwave(survey_job, report):
    deepwave, torch = pytest.importorskip("deepwave"), pytest.importorskip("torch")
    shape, spacing, substeps = (40, 36, 50), 10.0, 8
    sources = np.array([[8, 18, 12], [10, 16, 36]])
    receivers = np.array([[9, y, x] for y in (10, 18, 26) for x in range(6, 45, 4)])
    forward = survey_job.but(
        {
            "time.duration": 0.4,
            "source.positions": sources[:, ::-1] * spacing,
            "receivers.positions": receivers[:, ::-1] * spacing,
        }
    )
    start = 2200 + 100 * smooth_noise(3, shape, 4)
    result = run_with(observe(forward, start + 200 * smooth_noise(4, shape)), start)

    def tensor(values, dtype=torch.float32):
        return torch.tensor(np.array(values), dtype=dtype, device=survey_job.backend)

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


def test_the_true_model_has_no_misfit(observed_job):
    result = run_with(observed_job, model(1), {"time.duration": None, "time.sample_interval": None})
    assert result["misfit"] == 0
    assert not result["gradient"].any()


def test_recomputing_the_forward_field_changes_no_bit(observed_job):
    recomputing = observed_job.but({"imaging.forward_field": "recompute"})
    assert "recomputed" in recomputing.call("--check").stdout
    np.testing.assert_array_equal(recomputing.run()["gradient"], observed_job.run()["gradient"])


def test_weights_and_nan_leave_samples_out(observed_job):
    observed = load("observed.h5")["traces"]
    weights = np.random.default_rng(0).uniform(0, 2, observed.shape[1:])
    np.save("weights.npy", weights)
    result = observed_job.run({"observed.weights": {"file": "weights.npy"}})
    weighted = weights * (result["traces"] - observed)
    assert result["misfit"] == pytest.approx(np.sum(weighted**2) / 2, rel=1e-5)

    # The same adjoint sources, from other data with no weights.
    with h5py.File("observed.h5", "r+") as file:
        file["traces"][:] = result["traces"] - weights * weighted
    assert relative_error(observed_job.run()["gradient"], result["gradient"]) < 1e-3

    mask = np.ones(observed.shape)
    mask[0, 3] = mask[1, :, 90:] = 0
    np.save("weights.npy", np.asfortranarray(mask))
    masked = observed_job.run({"observed.weights": "weights.npy"})
    with h5py.File("observed.h5", "r+") as file:
        file["traces"][:] = np.where(mask, file["traces"][:], np.nan)
    np.testing.assert_array_equal(observed_job.run()["gradient"], masked["gradient"])


def test_units_only_scale_the_gradient(survey_job):
    survey_job = survey_job.but({"boundary.width": 6})
    expected = run_with(observe(survey_job, model(1)), model(2))["gradient"]
    faint = observe(survey_job.but({"source.amplitude": 1e-24}), model(1))
    assert relative_error(run_with(faint, model(2))["gradient"] * 1e48, expected) < 1e-4


@pytest.mark.parametrize("task", ["gradient", "migrate"])
def test_imaging_on_clusters(survey_job, task):
    shots = 40 if survey_job.backend == "cuda" else 4
    sources = {"start": [33, 81, 12], "step": [5, 0, 0], "count": [shots, 1, 1]}
    np.save("velocity.npy", model(2))
    job = observe(survey_job.but({"source.positions": sources, "boundary.width": 12}), model(1))
    check_on_clusters(job.but({"task": task, "imaging.forward_field": "recompute"}))
