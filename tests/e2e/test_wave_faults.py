"""Faults that other wave solvers have had."""

import os
import re
import shutil

import h5py
import numpy as np
import pytest
from harness import Job, relative_error
from wave_truth import UNIFORM, point_source, rough_model, worst_error


@pytest.mark.parametrize("order", [2, 4, 8])
@pytest.mark.parametrize("kind", ["cpml", "sponge"])
def test_all_faces_and_corners_absorb_alike(wave, kind, order):
    directions = np.stack(np.meshgrid(*[[-1, 0, 1]] * 3), -1).reshape(-1, 3)
    traces = wave.run(
        {
            "grid.nodes": [19, 19, 19],
            "grid.order": order,
            "grid.allow_dispersion": True,
            "boundary": {"kind": kind, "width": 9},
            "source.positions": [[90.0, 90, 90]],
            "receivers.positions": 90 + 87.0 * directions,
            "time.duration": 0.5,
        }
    )["traces"][0]
    for faces in (1, 2, 3):
        alike = traces[np.abs(directions).sum(1) == faces]
        assert worst_error(alike, alike[0]) < 2e-5


def test_the_sponge_is_weakest_at_its_inner_edge(wave):
    # On the face itself, a step in damping would echo while the direct wave is still passing.
    source, receivers = [200.0, 200, 200], [[400.0, 200, 200]]
    result = wave.run(
        {
            "grid.nodes": [41, 41, 41],
            "boundary": {"kind": "sponge", "width": 40},
            "source.positions": [source],
            "receivers.positions": receivers,
            "time.duration": 0.26,
        }
    )
    assert worst_error(result["traces"][0], point_source(source, receivers, result["time"])) < 0.01


@pytest.mark.parametrize(
    "nodes",
    [[1, 1, 20], [20, 1, 1], [1, 20, 2], [2, 3, 17], [25, 9, 3], [24, 8, 13], [89, 2, 5]],
    ids=str,
)
def test_thin_grids_odd_sizes_and_points_on_faces(wave, nodes):
    source, receivers = [0.0, 0, 0], [np.subtract(nodes, 1) * 10.0]
    result = wave.run(
        {
            "grid.nodes": nodes,
            "source.positions": [source],
            "receivers.positions": receivers,
            "time.duration": 0.25 + max(nodes) * 0.005,
        }
    )
    assert worst_error(result["traces"][0], point_source(source, receivers, result["time"])) < 0.005


def test_moving_everything_by_500_km_changes_nothing(small_wave):
    shift = np.array([500_000.1, -500_000.7, 500_000.3])
    moved = {
        key: np.add(small_wave.settings[key], shift)
        for key in ("source.positions", "receivers.positions")
    }
    far = small_wave.run(moved | {"grid.origin": shift})
    assert relative_error(far["traces"], small_wave.run()["traces"]) < 1e-6


@pytest.mark.parametrize("cells", [31.0, 31.4, 31.5, 31.6, 31.9999999, 31.00001])
def test_sinc_taps_are_in_the_right_cells_and_count_once(wave, cells):
    source, receivers = [cells * 10, 20, 20], [[100.0, 20, 20], [500, 20, 20]]
    result = wave.run(
        {
            "grid.nodes": [51, 5, 5],
            "source.positions": [source],
            "receivers.positions": receivers,
            "time.duration": 0.3,
        }
    )
    assert worst_error(result["traces"][0], point_source(source, receivers, result["time"])) < 0.005


def test_more_than_2_to_the_31_nodes(cuda):
    source, receivers = [12800.0, 12800, 12800], [[12940.0, 12940, 12940], [12600, 12803, 12925]]
    result = Job("kiln-wave", cuda, UNIFORM).run(
        {
            "grid.nodes": [1295] * 3,
            "source.positions": [source],
            "receivers.positions": receivers,
            "time.duration": 0.3,
        }
    )
    assert result["@grid_points"] > 2**31
    assert worst_error(result["traces"][0], point_source(source, receivers, result["time"])) < 0.005


def test_more_than_2_to_the_32_trace_samples(cuda):
    if shutil.disk_usage(".").free < 25e9:
        pytest.skip("needs 25 GB of disk")
    source = [20.0, 20, 20]
    lattice = {"start": [100, 0, 100], "step": [4, 4, 4], "count": [50, 50, 40]}
    Job("kiln-wave", cuda, UNIFORM).but(
        {
            "grid.nodes": [31, 21, 27],
            "source.positions": [source],
            "receivers.positions": lattice,
            "time.duration": 0.49999,
            "time.sample_interval": 1e-5,
        }
    ).call()
    with h5py.File("job.h5") as file:
        assert file["traces"].shape == (1, 100_000, 50_000)
        picked = [0, 42_950, 85_900, 99_999]
        expected = point_source(source, file["receiver_position"][0, picked], file["time"][:])
        assert worst_error(file["traces"][0, picked], expected) < 0.005
    os.remove("job.h5")


def test_sizes_are_planned_in_64_bits(wave):
    message = wave.refusal(
        {
            "grid.nodes": [20_000, 20_000, 20_000],
            "source.positions": [[0, 0, 0]],
            "receivers.positions": [[10, 0, 0]],
            "time.duration": 1,
        }
    )
    needed = int(re.search(r"memory \((\d+) bytes\), but only .* is available", message)[1])
    assert 12 < needed / 20_040**3 < 12.2


@pytest.mark.parametrize(("order", "limit"), [(2, 0.57735), (4, 0.5), (8, 0.45286)])
@pytest.mark.parametrize("model", ["constant", "layers", "file"])
def test_stability_limit(small_wave, order, limit, model):
    values = np.full((17, 13, 21), 2000.0)
    values[-1, -1, -1] = 4000
    np.save("model.npy", values)
    layers = [{"top": 0, "value": 2000}, {"top": 160, "value": 4000}]
    job = small_wave.but(
        {
            "model.velocity": {"constant": 4000, "layers": {"layers": layers}, "file": "model.npy"}[
                model
            ],
            "grid.order": order,
            "grid.allow_dispersion": True,
            "time.duration": 1.5,
        }
    )
    for flags in ([], ["--check"]):
        assert "unstable" in job.refusal({"time.step": 1.0001 * limit * 10 / 4000}, *flags)
    traces = np.abs(job.run({"time.step": 0.9999 * limit * 10 / 4000})["traces"])
    assert traces[..., -100:].max() < 1e-3 * traces.max()


@pytest.mark.parametrize("kind", ["cpml", "sponge"])
def test_ultrasound_only_scales_the_trace(small_wave, kind):
    np.save("rough.npy", rough_model([21, 13, 17]))
    job = small_wave.but({"model.velocity": "rough.npy", "boundary.kind": kind})
    keys = [
        "source.positions",
        "receivers.positions",
        "grid.spacing",
        "time.duration",
        "time.sample_interval",
    ]
    scaled = {key: np.multiply(job.settings[key], 1e-5) for key in keys}
    tiny = job.run(scaled | {"source.frequency": 15e5, "source.amplitude": 1e-20})["traces"]
    assert relative_error(tiny.astype(float) * 1e-5 / 1e-20, job.run()["traces"]) < 1e-5


@pytest.mark.parametrize(
    ("value", "word"), [(np.nan, "NaN"), (0, "is 0"), (-1500, "-1500"), (np.inf, "inf")]
)
def test_impossible_velocities_are_refused(small_wave, value, word):
    values = rough_model([21, 13, 17])
    values[5, 7, 11] = value
    np.save("model.npy", values)
    message = small_wave.refusal({"model.velocity": "model.npy"})
    assert "velocity at node (x 11, y 7, z 5)" in message
    assert word in message
    assert "model.velocity" in small_wave.refusal({}, "--set", f"model.velocity={value}")


@pytest.mark.parametrize("values", [rough_model([21, 13, 17]), np.full((17, 13, 21), 1500)])
def test_a_raw_file_of_the_wrong_size_or_byte_order_is_refused(small_wave, values):
    values.astype(">f4").tofile("model.bin")
    raw = {"file": "model.bin", "shape": [17, 13, 21], "axes": "zyx"}
    assert "byte order" in small_wave.refusal({"model.velocity": raw})
    assert "wrong size" in small_wave.refusal({"model.velocity": raw | {"shape": [17, 13, 20]}})


@pytest.mark.parametrize("table", ["source", "receivers"])
def test_positions_outside_or_on_a_free_surface_are_refused(small_wave, table):
    for position in ([-0.01, 50, 50], [50, 120.01, 50], [50, 50, 1e30]):
        assert "outside the model" in small_wave.refusal({f"{table}.positions": [position]})
    on_top = {f"{table}.positions": [[50, 50, 0]], "boundary.free_surface": True}
    assert "on the free surface" in small_wave.refusal(on_top)


@pytest.mark.parametrize(("order", "least"), [(2, 50), (4, 14), (8, 8)])
def test_a_coarse_grid_is_refused_with_what_would_do(small_wave, order, least):
    job = small_wave.but({"grid.order": order, "source.frequency": 1.01 * 200 / least})
    spacing, frequency = re.search(
        r"at most ([\d.]+) or a frequency of at most ([\d.]*\d)", job.refusal()
    ).groups()
    job.but({"source.frequency": float(frequency)}).call("--check")
    job.but({"grid.spacing": float(spacing)}).call("--check")
    plan = job.but({"grid.allow_dispersion": True}).call("--check").stdout
    assert 2 < float(re.search(r"([\d.]+)% after 5 wavelengths", plan)[1]) < 8
