"""A file of any format that is cut short exits 2. One with bytes changed never crashes a tool.

KILN_MUTATIONS sets how many changed copies of each file are tried. Run many under `sanitize`.
"""

import json
import os
import random
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import Job, call

MUTATIONS = int(os.environ.get("KILN_MUTATIONS", "6"))
VALUES = np.random.default_rng(1).integers(1500, 3000, (12, 16)).astype(np.uint16)

WAVE = Job(
    "kiln-wave",
    "cpu",
    {
        "grid.nodes": [16, 1, 12],
        "grid.spacing": 10,
        "boundary.width": 4,
        "time.duration": 0.01,
        "source.frequency": 15,
        "source.positions": [[50, 0, 50]],
        "receivers.positions": [[90, 0, 50]],
    },
)
SNAKE = Job("kiln-snake", "cpu", {})
RESAMPLE = Job("kiln-resample", "cpu", {"resample.rate": 6000})
MANDELBROT = Job(
    "kiln-mandelbrot", "cpu", {"image.width": 4, "image.height": 4, "view.max_iterations": 50}
)
MC = Job(
    "kiln-mc",
    "cpu",
    {
        "task": "sample",
        "model.parameters": [{"name": "mu"}],
        "model.log_density": "return normal_lpdf(mu, y[0], 1);",
    },
)


def save_values(name):
    if name.endswith(".npy"):
        np.save(name, VALUES)
    elif name.endswith(".h5"):
        with h5py.File(name, "w", libver="v108") as file:
            file.create_dataset("y", data=VALUES, compression="gzip")
    elif name.endswith(".nc"):
        pytest.importorskip("netCDF4")
        data = {"vp": (("z", "x"), VALUES)}, {"z": ("z", 10.0 * np.arange(12), {"units": "m"})}
        pytest.importorskip("xarray").Dataset(*data).to_netcdf(name, engine="netcdf4")
    elif name.endswith(".sgy"):
        columns = np.ascontiguousarray(VALUES.T, np.float32)
        pytest.importorskip("segyio").tools.from_array2D(name, columns)
    elif name.endswith(".tif"):
        options = {"tile": (16, 16), "compression": "zlib"} if "tiled" in name else {}
        pytest.importorskip("tifffile").imwrite(name, VALUES, **options)
    elif name.endswith((".png", ".pgm")):
        pytest.importorskip("PIL.Image").fromarray(VALUES).save(name)
    else:
        VALUES.tofile(name)


def model(name, **keys):
    save_values(name)
    return WAVE.but({"model.velocity": {"file": name} | keys})


def observed(name):
    job = WAVE.but({"model.velocity": 2000, "time.sample_interval": 0.001})
    job.but({"output.segy": "observed.sgy"}).call("-o", "observed.h5")
    return job.but({"task": "gradient", "observed.file": name})


def image(name):
    save_values(name)
    return SNAKE.but({"input.file": name})


def audio(name):
    np.save("signal.npy", VALUES.ravel() / 4000)
    RESAMPLE.but({"input.file": "signal.npy", "input.rate": 8000, "output.audio": name}).call()
    return RESAMPLE.but({"input.file": name})


def text(job, key, content):
    def prepare(name):
        Path(name).write_text(content)
        return job.but({key: name})

    return prepare


BINARY = {
    "model.npy": lambda name: model(name, axes="zx"),
    "model.h5": lambda name: model(name, axes="zx"),
    "model.nc": model,
    "model.sgy": model,
    "model.bin": lambda name: model(name, axes="zx", shape=[12, 16], dtype="<u2"),
    **dict.fromkeys(["observed.h5", "observed.sgy"], observed),
    **dict.fromkeys(["a.png", "a.pgm", "a.tif", "tiled.tif", "a.npy", "a.h5"], image),
    **dict.fromkeys(["a.wav", "a.flac", "a.aiff", "a.rf64"], audio),
    "data.json": text(MC, "model.data", json.dumps({"y": [1.5, 2], "x": [[1, 2], [3, 4]], "N": 2})),
}
# Text that ends early may well be whole.
TEXT = {
    "places.csv": text(
        WAVE.but({"model.velocity": 2000}), "receivers.positions", '#;x (m);y;z\n"A";1,5;0;30\n'
    ),
    "data.csv": text(MC, "model.data", "y,x\n1.5,2\n3,4\n"),
    "spot.kfr": text(MANDELBROT, "view.location", "Re: -0.75\nIm: 0.1\nZoom: 4E20\nPower: 2\n"),
    "spot.f3.toml": text(
        MANDELBROT, "view.location", 'location = { real = "-0.75", zoom = "4e20" }\n[[formula]]\n'
    ),
}


def attempt(job):
    # kiln-mc reads its data, and compiles, without sampling.
    extra = ["--check"] if job.tool == "kiln-mc" else ["--overwrite"]
    return job.call(*extra, "--threads", 1, status=None, errors="replace")


def cuts(whole):
    return [whole[:size] for size in (0, 5, 21, len(whole) // 2, len(whole) - 20)]


def mutations(whole):
    chance = random.Random(len(whole))
    for _ in range(MUTATIONS):
        data = bytearray(whole)
        for _ in range(chance.choice([1, 1, 2, 6])):
            # Most formats begin with their header, and SEG-Y's is at 3200.
            near = chance.choice([60, 300, 3900, len(data)])
            at = chance.randrange(min(near, len(data)))
            data[at] = chance.choice([0, 255, 127, chance.randrange(256), *b"9-e,"])
        yield data


@pytest.mark.parametrize("name", BINARY)
def test_a_file_that_is_cut_short_is_refused_by_name(name):
    job = BINARY[name](name)
    assert (done := attempt(job)).returncode == 0, done.stderr
    for data in cuts(Path(name).read_bytes()):
        Path(name).write_bytes(data)
        done = attempt(job)
        assert (done.returncode, name in done.stderr) == (2, True), f"{len(data)}: {done.stderr}"


@pytest.mark.parametrize("name", BINARY | TEXT)
def test_a_file_with_bytes_changed_is_read_or_refused(name):
    job = (BINARY | TEXT)[name](name)
    assert (done := attempt(job)).returncode == 0, done.stderr
    for data in mutations(Path(name).read_bytes()):
        Path(name).write_bytes(data)
        done = attempt(job)
        assert done.returncode in (0, 2), done.stderr


def test_a_result_that_is_cut_short_is_refused():
    job = WAVE.but({"model.velocity": 2000})
    job.call()
    for data in cuts(Path("job.h5").read_bytes()):
        Path("job.h5").write_bytes(data)
        assert "job.h5" in call("kiln", "info", "job.h5", status=2).stderr
        assert "--overwrite" in job.refusal()


def test_a_result_with_a_damaged_array_is_refused_by_info():
    WAVE.but({"model.velocity": 2000}).call()
    with h5py.File("job.h5") as file:
        header = h5py.h5o.get_info(file["traces"].id).addr
    with open("job.h5", "r+b") as file:
        file.seek(header + 20)
        file.write(b"damage")
    assert "cannot read job.h5" in call("kiln", "info", "job.h5", status=2).stderr
