"""Input past a stated limit is refused at once, and without first taking the memory for it."""

import os
import resource
import struct
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import call

GIB = 2**30


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (GIB, GIB))
    resource.setrlimit(resource.RLIMIT_CPU, (5, 5))


def refusal(tool, *settings, config="job.toml"):
    """Of the tool's example with these settings. 'key' alone removes one."""
    Path("job.toml").write_text(call(tool, "--example").stdout)
    options = [word for s in settings for word in ("--set" if "=" in s else "--unset", s)]
    arguments = [config, "--backend", "cpu", "--threads", 2, *options]
    return call(tool, *arguments, status=2, preexec_fn=cap).stderr


def sparse(name, size, start=b""):
    Path(name).write_bytes(start)
    os.truncate(name, size)


def sparse_npy(name, shape):
    np.lib.format.open_memmap(name, "w+", "<f4", shape)


def lattice(count):
    return f"{{ start = [50, 50, 50], step = [1e-5, 0, 0], count = [{count}, 1, 1] }}"


@pytest.mark.parametrize(
    ("settings", "limit"),
    [
        (["grid.nodes=[100001, 41, 91]"], "100000"),
        (["grid.nodes=[40000, 40000, 91]"], "plane"),
        (["grid.nodes=[3000, 3000, 3000]"], "is available"),
        (["time.duration=1e6"], "10000000"),
        (["time.sample_interval=1e-8"], "10000000"),
        ([f"source.positions={lattice(10**7 + 1)}"], "10000000"),
        ([f"receivers.positions={lattice(10**7 + 1)}"], "10000000"),
        ([f"source.positions={lattice(10**5 + 1)}", "source.simultaneous=true"], "100000"),
        (["snapshots={ interval = 1e-9 }"], "100000"),
        (["time.sample_interval=1e-5", "output.segy=out.sgy"], "65535"),
    ],
    ids=str,
)
def test_wave_settings(settings, limit):
    assert limit in refusal("kiln-wave", *settings)


def test_wave_files():
    sparse("huge.toml", 2**26 + 1)
    assert "64 MiB" in refusal("kiln-wave", config="huge.toml")
    Path("deep.toml").write_text("a." * 300_000 + "b = 1")
    assert "1000 parts" in refusal("kiln-wave", config="deep.toml")
    sparse("huge.csv", GIB + 1, b"1,2,3\n")
    assert "1 GiB" in refusal("kiln-wave", "receivers.positions=huge.csv")
    sparse_npy("positions.npy", (3 * 10**7, 3))
    assert "10000000" in refusal("kiln-wave", "receivers.positions=positions.npy")
    sparse_npy("wavelet.npy", (10**8,))
    wavelet = "source.wavelet={ file = 'wavelet.npy', sample_interval = 0.001 }"
    assert "10000000" in refusal("kiln-wave", "source.frequency", wavelet)
    Path("long.csv").write_bytes(b"1\n" * (4 * 10**7))
    assert "10000000" in refusal(
        "kiln-wave", "source.frequency", wavelet.replace("wavelet.npy", "long.csv")
    )
    with h5py.File("model.h5", "w") as file:
        file.create_dataset("vp", (5000, 5000, 5000), "f4", chunks=(1, 100, 100))
    assert "is available" in refusal("kiln-wave", "grid.nodes", "model.velocity=model.h5")


@pytest.mark.parametrize(
    ("setting", "limit"),
    [
        ("view.half_height='1e-100001'", "100000"),
        ("view.half_height='1e-99999999999999'", "half_height"),
        ("view.center=['1e99999999999', 0]", "center"),
        ("view.center=['1e-999999999', 0]", "center"),
        ("view.max_iterations=2000000001", "2000000000"),
        ("image.width=1048577", "1048576"),
        ("sampling.samples=65537", "65536"),
        ("zoom={ frames = 1000001, final_half_height = 1e-9 }", "1000000"),
    ],
    ids=str,
)
def test_mandelbrot_settings(setting, limit):
    assert limit in refusal("kiln-mandelbrot", setting)


@pytest.mark.parametrize(
    ("setting", "limit"),
    [
        ("resample.rate=1e12", "65536"),
        ("resample.rate=1e-3", "65536"),
        ("resample.delay=1e15", "resample.delay"),
        ("input.duration=1e12", "input.duration"),
    ],
    ids=str,
)
def test_resample_settings(setting, limit):
    assert limit in refusal("kiln-resample", setting)


@pytest.mark.parametrize(
    ("setting", "limit"),
    [
        ("model.parameters=[{ name = 'mu', size = 2000000000 }]", "512"),
        ("model.derived=[{ name = 'theta', size = 2000000000 }]", "1000000"),
        (f"sampler.chains={2**26 + 1}", str(2**26)),
        (f"sampler.chains={2**26}", "is available"),
        ("sampler.draws=4000000001", "4000000000"),
        ("histogram[0].bins=[100000, 100000]", str(2**22)),
        ("model.data.y=huge.npy", "2e+09 values"),
        ("model.data.y=large.npy", "is available"),
        pytest.param("model.log_density=" + "return 0;" * 11_000, "90000", id="code"),
    ],
    ids=str,
)
def test_mc_settings(setting, limit):
    sparse_npy("huge.npy", (2 * 10**9 + 1,))
    sparse_npy("large.npy", (10**9,))
    assert limit in refusal("kiln-mc", setting)


def png_that_claims(side):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 16, 0, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n"
        + header
        + chunk(b"IDAT", zlib.compress(bytes(999)))
        + chunk(b"IEND", b"")
    )


@pytest.mark.parametrize(("side", "limit"), [(65536, "65535"), (65535, "is available")])
def test_snake_images(side, limit):
    Path("a.png").write_bytes(png_that_claims(side))
    header = f"P5 {side} {side} 255\n".encode()
    sparse("a.pgm", len(header) + side**2, header)
    sparse_npy("a.npy", (side, side))
    for name in ("a.png", "a.pgm", "a.npy"):
        assert limit in refusal("kiln-snake", "input", f"input.file={name}")
