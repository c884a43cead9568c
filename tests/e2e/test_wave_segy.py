"""SEG-Y in and out, against files that are packed here byte by byte and against segyio."""

import os
import re
import struct
from pathlib import Path

import numpy as np
import pytest
from wave_truth import rough_model

MODEL = rough_model([21, 13, 17]).round()


def ibm_floats(values):
    """For positive values."""
    exponent = np.floor(np.log2(values) / 4).astype(np.int64) + 1
    return (exponent + 64) << 24 | np.round(values / 16.0**exponent * 2**24).astype(np.int64)


def write_segy(columns, headers=None, order=">", code=5):
    """`headers` maps a trace header's byte position to a 32-bit value for each trace."""
    binary = bytearray(400)
    struct.pack_into(order + "H", binary, 20, columns.shape[1])
    struct.pack_into(order + "h", binary, 24, code)
    stored = (ibm_floats(columns) if code == 1 else columns).astype(
        order + {1: "u4", 3: "i2", 5: "f4"}[code]
    )
    with open("model.sgy", "wb") as file:
        file.write(bytes(3200) + binary)
        for trace, samples in enumerate(stored):
            header = bytearray(240)
            for position, values in (headers or {}).items():
                struct.pack_into(order + "i", header, position - 1, values[trace])
            file.write(header + samples.tobytes())


def assert_reads_as(job, model, velocity="model.sgy", changes=None):
    np.save("plain.npy", np.broadcast_to(model, MODEL.shape))
    actual = job.run({"model.velocity": velocity} | (changes or {}))["traces"]
    np.testing.assert_array_equal(actual, job.run({"model.velocity": "plain.npy"})["traces"])


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("code", [1, 3, 5], ids=["IBM", "int16", "IEEE"])
def test_models_in_every_format_and_byte_order(small_wave, order, code):
    y, x = np.indices(MODEL.shape[1:]).reshape(2, -1)
    write_segy(MODEL[:, y, x].T, {189: 100 + y, 193: 7 + 2 * x}, order, code)
    assert_reads_as(small_wave, MODEL, changes={"grid.nodes": None})


def test_traces_are_placed_by_coordinates_or_by_their_order(small_wave):
    y, x = np.random.default_rng(0).permutation(np.indices(MODEL.shape[1:]).reshape(2, -1), axis=1)
    write_segy(MODEL[:, y, x].T, {181: 10 * x - 100, 185: 10 * y - 5000, 189: x, 193: y})
    assert_reads_as(small_wave, MODEL)
    write_segy(MODEL.transpose(1, 2, 0).reshape(-1, 17))
    assert_reads_as(small_wave, MODEL)
    write_segy(MODEL.T.reshape(-1, 17))
    assert_reads_as(small_wave, MODEL, {"file": "model.sgy", "axes": "xyz"})
    write_segy(MODEL[:, 0].T)
    assert_reads_as(small_wave, MODEL[:, :1])


def test_a_model_of_over_32767_samples(small_wave):
    write_segy(np.linspace(1500, 3000, 40_000)[None])
    job = small_wave.but({"model.velocity": "model.sgy", "grid.nodes": [21, 13, 40_000]})
    assert "1500 to 3000 m/s" in job.call("--check").stdout


def test_a_truncated_model_is_refused(small_wave):
    write_segy(MODEL[:, 0].T)
    whole = Path("model.sgy").read_bytes()
    for size in (0, 3300, 3600, len(whole) - 1):
        Path("model.sgy").write_bytes(whole[:size])
        assert "model.sgy" in small_wave.refusal({"model.velocity": "model.sgy"})


@pytest.mark.parametrize("name", ["small.sgy", "small-lsb.sgy"])
def test_segyio_sample_files(small_wave, reference_data, name):
    segyio = pytest.importorskip("segyio")
    cube = segyio.tools.cube(reference_data / "segy/small.sgy")
    velocity = {"file": reference_data / "segy" / name, "scale": 1000}
    changes = {
        "grid.nodes": None,
        "source.positions": [[0, 0, 0]],
        "receivers.positions": [[40, 30, 490]],
    }
    job = small_wave.but(changes | {"source.frequency": 10})
    np.save("plain.npy", cube.transpose(2, 0, 1) * np.float32(1000))
    expected = job.run({"model.velocity": "plain.npy"})["traces"]
    np.testing.assert_array_equal(job.run({"model.velocity": velocity})["traces"], expected)


@pytest.mark.parametrize("interval", [0.002, 0.000005], ids=["short", "over 32767 samples"])
def test_traces_and_geometry_with_negative_coordinates(small_wave, interval):
    segyio = pytest.importorskip("segyio")
    origin = np.array([-500_000.25, 6_000_000.5, 0])
    result = small_wave.run(
        {
            "grid.origin": origin,
            "source.positions": origin + np.array([[50, 60, 40.5], [150, 60, 40]]),
            "receivers.positions": [[80, 0, 5], [-30, 10.25, 0]],
            "receivers.relative": True,
            "receivers.outside": "drop",
            "time.sample_interval": interval,
            "output.segy": "shots.sgy",
        }
    )
    with segyio.open("shots.sgy", ignore_geometry=True) as file:
        np.testing.assert_array_equal(
            file.trace.raw[:], np.nan_to_num(result["traces"]).reshape(4, -1)
        )
        assert segyio.tools.dt(file) == round(interval * 1e6)
        assert b"kiln-wave" in bytes(file.text[0])

        def field(position, scalar=None):
            values = file.attributes(position)[:]
            return values if scalar is None else values / -file.attributes(scalar)[:]

        assert field(9).tolist() == [1, 1, 2, 2]
        assert field(13).tolist() == [1, 2, 1, 2]
        assert field(29).tolist() == [1, 1, 2, 1]
        assert field(37).tolist() == [80, 32, 80, 32]
        sources = np.stack([field(73, 71), field(77, 71), field(49, 69)], -1)
        groups = np.stack([field(81, 71), field(85, 71), -field(41, 69)], -1)
    np.testing.assert_array_equal(sources, np.repeat(result["source_position"][:, 0], 2, axis=0))
    np.testing.assert_array_equal(groups, result["receiver_position"].reshape(4, 3))


def test_segy_alone_leaves_a_small_result(small_wave):
    lattice = {"start": [0, 0, 10], "step": [1, 1, 0], "count": [100, 100, 1]}
    result = small_wave.run(
        {"receivers.positions": lattice, "output": {"segy": "shots.sgy", "arrays": []}}
    )
    assert "traces" not in result
    assert os.path.getsize("shots.sgy") == 3600 + 10_000 * (240 + 4 * 126)
    assert os.path.getsize("job.h5") < 1e6


@pytest.mark.parametrize(
    ("interval", "cause"),
    [(1.5e-5 / 2, "whole microseconds"), (0.04, "whole microseconds"), (1e-6, "65535 samples")],
)
def test_sampling_that_segy_cannot_hold_is_refused(small_wave, interval, cause):
    message = small_wave.refusal({"time.sample_interval": interval, "output.segy": "shots.sgy"})
    assert re.search(f"output.segy.*{cause}", message)
