"""A survey over Marmousi2, against Deepwave."""

import numpy as np
import pytest
from harness import relative_error
from wave_truth import ricker, worst_error

SPACING, FREQUENCY, DURATION, INTERVAL = 25.0, 5.0, 3.0, 0.004


def deepwave_traces(velocity, sources, receivers, device):
    deepwave, torch = pytest.importorskip("deepwave"), pytest.importorskip("torch")
    # Deepwave does not correct for its time step, so it gets a short one.
    substeps = 5
    step = INTERVAL / substeps
    wavelet = ricker(np.arange(round(DURATION / step) + 1) * step - 1.5 / FREQUENCY, FREQUENCY)

    def tensor(values, dtype):
        return torch.tensor(np.array(values), dtype=dtype, device=device)

    traces = deepwave.scalar(
        tensor(velocity, torch.float32),
        SPACING,
        step,
        source_amplitudes=tensor([[wavelet]] * len(sources), torch.float32),
        source_locations=tensor(sources[:, None], torch.long),
        receiver_locations=tensor([receivers] * len(sources), torch.long),
        accuracy=8,
        pml_freq=FREQUENCY,
    )[-1]
    return traces[..., ::substeps].cpu().numpy() / -(SPACING**3)


def test_marmousi_agrees_with_deepwave(wave, reference_data, report):
    pytest.importorskip("deepwave")
    file = reference_data / "marmousi/marmousi2_vp_481x141_25m.npy"
    # Deepwave's absorbing layer echoes at grazing angles, so the survey keeps away from it.
    width, depth = 61, 14
    sources = np.array([[x, width // 2, depth] for x in (160, 320)])
    receivers = np.array([[x, width // 2, depth] for x in range(121, 362, 4)])
    result = wave.run(
        {
            "grid.nodes": [481, width, 141],
            "grid.spacing": SPACING,
            "model.velocity": {"file": file, "axes": "xz"},
            "source.frequency": FREQUENCY,
            "source.positions": sources * SPACING,
            "receivers.positions": receivers * SPACING,
            "time.duration": DURATION,
            "time.sample_interval": INTERVAL,
        }
    )
    velocity = np.repeat(np.load(file)[:, None], width, axis=1)
    expected = deepwave_traces(velocity, sources, receivers, wave.backend)
    # The nearest traces hold most of the energy, so each one that the wave has reached counts too.
    reached = np.abs(receivers[None, :, 0] - sources[:, None, 0]) * SPACING < 3000
    errors = (
        relative_error(result["traces"], expected),
        worst_error(result["traces"][reached], expected[reached]),
    )
    report("error", errors[0])
    report("worst trace", errors[1])
    assert max(errors) < 0.02
