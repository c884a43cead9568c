"""kiln-wave against exact solutions and symmetries, with default settings."""

import numpy as np
import pytest
from harness import Job, relative_error
from wave_truth import (
    DELAY,
    UNIFORM,
    VELOCITY,
    point_source,
    ricker,
    rough_model,
    under_free_surface,
    worst_error,
)


def shoot(wave, nodes, source, receivers, duration, changes=None):
    geometry = {
        "grid.nodes": nodes,
        "source.positions": [source],
        "receivers.positions": receivers,
        "time.duration": duration,
    }
    result = wave.run(geometry | (changes or {}))
    return result["traces"][0], result["time"]


@pytest.mark.parametrize("shift", [[0, 0, 0], [4.0, 2.5, 5.0]], ids=["on nodes", "off nodes"])
def test_uniform_medium(wave, shift, report):
    source = np.add([50, 50, 50], shift)
    offsets = [[60, 0, 0], [0, 0, 200], [600, 0, 0], [420, 420, 0], [340, 340, 340], [30, 40, 40]]
    receivers = np.add(offsets, 50) + np.multiply(shift, [-0.8, 1.4, 1])
    traces, time = shoot(wave, [71, 51, 41], source, receivers, 0.55)
    error = worst_error(traces, point_source(source, receivers, time))
    report("error", error)
    assert error < 0.005


def test_unequal_spacings(wave):
    source, receivers = (
        [53.0, 50, 48],
        [[410.0, 56, 48], [60, 380, 61], [55, 49, 330], [300, 310, 290]],
    )
    traces, time = shoot(
        wave, [45, 51, 56], source, receivers, 0.45, {"grid.spacing": [10, 8, 6.25]}
    )
    assert worst_error(traces, point_source(source, receivers, time)) < 0.005


@pytest.mark.parametrize("depth", [0.3, 5.0, 10.0, 27.0])
def test_free_surface(wave, depth, report):
    source = [52.0, 50, depth]
    receivers = [[x, 50, z] for x in (152, 353.5, 650) for z in (1, 5, 14, 100)]
    traces, time = shoot(
        wave, [71, 11, 16], source, receivers, 0.55, {"boundary.free_surface": True}
    )
    error = worst_error(traces, under_free_surface(source, receivers, time))
    report("error", error)
    assert error < 0.01


@pytest.mark.parametrize("stride", [1, 3])
def test_snapshots(wave, stride, report):
    source, times = [33.0, 40, 52], [0.2, 0.2137, 0.3, 0.4]
    result = wave.run(
        {
            "grid.nodes": [81, 41, 31],
            "source.positions": [source],
            "time.duration": 0.4,
            "snapshots": {"times": times, "stride": stride},
        }
    )
    z, y, x = np.meshgrid(*(result[f"snapshots/{axis}"] for axis in "zyx"), indexing="ij")
    expected = point_source(source, np.stack([x, y, z], -1), result["snapshots/snapshot"])
    np.testing.assert_array_equal(result["snapshots/snapshot"], times)
    error = max(
        relative_error(result["snapshots/pressure"][0, i], expected[..., i]) for i in range(4)
    )
    report("error", error)
    assert error < 0.02


def echo(wave, nodes, source, receivers, listen, margin):
    """The difference from a model that is `margin` cells larger all round, over the direct peak.

    Each receiver listens for that long from the direct wave's arrival.
    """
    arrival = np.linalg.norm(np.subtract(receivers, source), axis=1, keepdims=True) / VELOCITY
    duration = arrival.max() + listen
    small, time = shoot(wave, nodes, source, receivers, duration)
    larger = {"grid.origin": np.multiply(margin, -10), "boundary": {"kind": "sponge", "width": 4}}
    large, _ = shoot(wave, nodes + np.multiply(margin, 2), source, receivers, duration, larger)
    difference = np.abs(small - large) * (time <= arrival + listen)
    return np.max(difference.max(-1) / np.abs(large).max(-1))


def test_cpml_at_faces_edges_and_corners(wave, report):
    receivers = [[x, y, z] for x in (0, 150, 300) for y in (0, 150, 300) for z in (0, 150, 300)]
    error = echo(wave, [31, 31, 31], [40.0, 30, 20], receivers, 0.45, [60] * 3)
    report("error", error)
    assert error < 0.001


def test_cpml_at_grazing_incidence(wave, report):
    # The large model's own echoes begin 0.22 s after the direct wave does.
    receivers = [[x, y, z] for x in (1000, 2000, 4000) for y, z in ((0, 0), (50, 0), (50, 50))]
    error = echo(wave, [401, 11, 11], [0.0, 10, 10], receivers, 0.21, [20, 90, 90])
    report("error", error)
    assert error < 0.001


@pytest.mark.parametrize("width", [20, 40])
def test_sponge_at_normal_incidence(wave, width, report):
    # Side faces are too far to be heard before the end face's own outer edge.
    duration = 0.3 + (2 * width + 25) * 0.005
    side = int(duration * 100) - 8
    source, receivers = [100.0, side * 10, side * 10], [[200.0, side * 10, side * 10]]
    sponge = {"boundary.kind": "sponge", "boundary.width": width}
    traces, time = shoot(
        wave, [31, 2 * side + 1, 2 * side + 1], source, receivers, duration, sponge
    )
    expected = point_source(source, receivers, time)
    error = np.abs(traces - expected).max() / np.abs(expected).max()
    report("error", error)
    assert error < (0.003 if width == 40 else 0.01)


@pytest.mark.parametrize(
    ("order", "coarse", "margin"), [(2, 2.5, 10), (4, 7.5, 10), (8, 300 / 28, 42)]
)
def test_orders_converge_at_their_rates(wave, order, coarse, margin, report):
    # Order 8 reaches its rate where its error is below the CPML's, so it gets room not to echo.
    errors, receivers = [], [[300, 0, 0]]
    for spacing in (coarse, coarse * 0.8):
        nodes = np.add([round(300 / spacing), 0, 0], 2 * margin + 1)
        changes = {
            "grid.spacing": spacing,
            "grid.order": order,
            "grid.origin": [-margin * spacing] * 3,
        }
        traces, time = shoot(wave, nodes, [0, 0, 0], receivers, 0.35, changes)
        errors.append(worst_error(traces, point_source([0, 0, 0], receivers, time)))
    rate = np.log(errors[0] / errors[1]) / np.log(1.25)
    report("rate", rate)
    assert rate == pytest.approx(order, rel=0.1)


@pytest.mark.parametrize("free_surface", [False, True])
@pytest.mark.parametrize("kind", ["cpml", "sponge"])
def test_reciprocity(wave, kind, free_surface, report):
    np.save("rough.npy", rough_model([31, 25, 21]))
    points = [[63.0, 57.5, 44.0], [241.2, 180.0, 151.7]]
    result = wave.run(
        {
            "model.velocity": "rough.npy",
            "boundary": {"kind": kind, "free_surface": free_surface},
            "source.positions": points,
            "receivers.positions": points,
            "time.duration": 0.4,
        }
    )
    error = relative_error(result["traces"][0, 1], result["traces"][1, 0])
    report("error", error)
    assert error < 1e-4


def test_energy_decays_over_50000_steps(wave):
    np.save("rough.npy", rough_model([8, 8, 8]))
    result = wave.run(
        {
            "model.velocity": "rough.npy",
            "boundary.free_surface": True,
            "source.positions": [[33.0, 41, 28]],
            "receivers.positions": [[0.0, 0, 10], [40, 30, 70]],
            "time.duration": 50.0,
            "snapshots.times": [0.12, 1, 5, 25, 50],
        }
    )
    assert result["@steps"] >= 50_000
    energy = (result["snapshots/pressure"][0].astype(float) ** 2).sum((1, 2, 3))
    assert energy[1] < 1e-8 * energy[0]
    assert energy[4] < energy[2] < energy[1]
    late = np.abs(result["traces"][0, :, 2500:]).max()
    assert late < 1e-5 * np.abs(result["traces"]).max()


@pytest.mark.parametrize("order", [2, 4, 8])
@pytest.mark.parametrize("kind", ["cpml", "sponge"])
def test_gpu_against_cpu(cuda, kind, order, report):
    np.save("rough.npy", rough_model([67, 35, 41]))
    settings = UNIFORM | {
        "model.velocity": "rough.npy",
        "grid.order": order,
        "grid.allow_dispersion": True,
        "boundary": {"kind": kind, "free_surface": order != 4},
        "source.positions": [[63.0, 57.5, 14.0], [660, 340, 400]],
        "receivers.positions": {"start": [3, 0, 5], "step": [65, 34, 39.5], "count": [11, 11, 11]},
        "time.duration": 0.6,
        "snapshots.interval": 0.15,
    }
    cpu, gpu = (Job("kiln-wave", backend, settings).run() for backend in ("cpu", cuda))
    assert gpu["@backend"] == "cuda"
    error = max(relative_error(gpu[name], cpu[name]) for name in ("traces", "snapshots/pressure"))
    report("error", error)
    assert error < 1e-4


def test_time_correction_is_what_makes_a_long_step_accurate(wave):
    source, receivers = [0.0, 0, 0], [[600.0, 0, 0]]
    traces, time = shoot(wave, [61, 1, 1], source, receivers, 0.55, {"time.correction": False})
    assert 0.08 < worst_error(traces, point_source(source, receivers, time)) < 0.12


@pytest.mark.parametrize("interval", [0.0001, 0.0037, 0.02])
def test_any_sample_interval_and_a_trace_cut_in_mid_arrival(wave, interval):
    source, receivers = [0.0, 0, 0], [[400.0, 0, 0]]
    traces, time = shoot(
        wave, [41, 1, 1], source, receivers, 0.3, {"time.sample_interval": interval}
    )
    assert time[0] == 0
    assert time[-1] == pytest.approx(0.3, abs=interval)
    assert worst_error(traces, point_source(source, receivers, time)) < 0.005


def test_a_wavelet_that_begins_before_time_zero(wave):
    source, receivers = [0.0, 0, 0], [[100.0, 0, 0]]
    traces, time = shoot(wave, [11, 1, 1], source, receivers, 0.2, {"source.delay": 0})
    assert worst_error(traces, point_source(source, receivers, time, delay=0)) < 0.005


def test_wavelet_from_a_file(wave):
    def burst(time):
        return 250 * np.sin(2 * np.pi * 14 * time) * np.exp(-(((time - 0.15) / 0.04) ** 2))

    np.savetxt("wavelet.txt", burst(np.arange(76) * 0.004))
    changes = {
        "source.wavelet": {"file": "wavelet.txt", "sample_interval": 0.004},
        "source.frequency": None,
    }
    source, receivers = [0.0, 0, 0], [[305.0, 0, 0]]
    traces, time = shoot(wave, [32, 1, 1], source, receivers, 0.5, changes)
    assert worst_error(traces, point_source(source, receivers, time, burst, delay=0)) < 0.005


def test_impulse_gives_the_greens_function_within_its_band(wave):
    changes = {"source.wavelet": "impulse", "source.frequency": None, "source.delay": 0.2}
    source, receivers = [0.0, 0, 0], [[200.0, 0, 0]]
    traces, time = shoot(wave, [21, 1, 1], source, receivers, 0.6, changes)
    kernel = ricker(time[:101] - DELAY, frequency=10)
    convolved = np.convolve(traces[0], kernel)[: len(time)] * 0.002
    expected = point_source(source, receivers, time, lambda t: ricker(t, 10), 0.2 + DELAY)
    assert worst_error(convolved, expected) < 0.01


def test_simultaneous_sources_with_delays_and_amplitudes(wave):
    sources = [[50.0, 50, 50], [57, 52, 50], [120, 50, 83]]
    delays, amplitudes = [[0.1, 0.13, 0.2], [0.25, 0.1, 0.1]], [2.0, -1.0, 0.5]
    receivers = [[300.0, 50, 50], [250, 100, 20]]
    result = wave.run(
        {
            "grid.nodes": [31, 11, 11],
            "source.positions": sources,
            "source.simultaneous": True,
            "source.delay": delays,
            "source.amplitude": amplitudes,
            "receivers.positions": receivers,
            "time.duration": 0.5,
        }
    )
    np.testing.assert_array_equal(result["source_position"], [sources, sources])
    for traces, shot_delays in zip(result["traces"], delays, strict=True):
        expected = sum(
            amplitude * point_source(source, receivers, result["time"], delay=delay)
            for source, delay, amplitude in zip(sources, shot_delays, amplitudes, strict=True)
        )
        assert worst_error(traces, expected) < 0.005


def test_reflection_from_a_layer(wave):
    # Near normal incidence the echo is the image source's wave, times (c2 - c1) / (c2 + c1).
    layers = [{"top": 0, "value": 2000}, {"top": 502.5, "value": 2400}]
    source, receivers = [0.0, 0, 100], [[0.0, 0, 0]]
    changes = {"model.velocity": {"layers": layers}, "grid.spacing": [10, 10, 5]}
    traces, time = shoot(wave, [1, 1, 121], source, receivers, 0.7, changes)
    reflection = traces - point_source(source, receivers, time)
    assert worst_error(reflection, point_source([0, 0, 905], receivers, time) / 11) < 0.1
