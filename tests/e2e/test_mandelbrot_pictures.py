"""kiln-mandelbrot's colours, samples and files."""

import os
import subprocess
import sys
from pathlib import Path

import h5py
import matplotlib
import numpy as np
import pytest
import xarray
from cluster_checks import check_on_clusters
from harness import ROOT, Job, call, load
from mandelbrot_truth import SEAHORSE, linear_light
from PIL import Image

DEEP = {"view.center": ["0", "1"], "view.half_height": "1e-330"}
ZOOM = {"zoom.frames": 4, "zoom.final_half_height": "1e-12"}


@pytest.fixture
def job(backend):
    return Job("kiln-mandelbrot", backend, SEAHORSE)


def read_png(path):
    with Image.open(path) as image:
        return np.asarray(image)


def place_in_map(count, scale=1.0):
    def sweep(phase):
        return np.abs(phase - 2 * np.rint(phase / 2))

    return sweep(scale * ((np.sqrt(count) - 2) / 5 + sweep(count / 48) / 2))


@pytest.mark.parametrize("name", ["viridis", "magma", "inferno", "plasma", "gray"])
def test_built_in_maps_are_matplotlibs(job, name):
    result = job.run({"color.map": name, "color.scale": 1.7})
    outside = result["iterations"] > 0
    expected = matplotlib.colormaps[name](place_in_map(result["smooth"][outside], 1.7))[:, :3]
    # They are interpolated between 17 stops.
    assert np.abs(result["rgb"][outside] - 255 * expected).mean() < 1.5


def test_a_list_of_stops_without_smoothing(job):
    colors = {"color.map": ["#ff0000", [0, 0, 255]], "color.inside": "#00FF00"}
    result = job.run(colors | {"color.smooth": False, "view.max_iterations": 100})
    outside = result["iterations"] > 0
    place = place_in_map(result["iterations"][outside])
    expected = 255 * np.stack([1 - place, 0 * place, place], -1)
    np.testing.assert_allclose(result["rgb"][outside], expected, atol=0.7)
    np.testing.assert_array_equal(np.unique(result["rgb"][~outside], axis=0), [[0, 255, 0]])


def test_colours_do_not_depend_on_the_limit(job):
    low, high = job.run({"view.max_iterations": 100}), job.run()
    outside = low["iterations"] > 0
    np.testing.assert_array_equal(low["rgb"][outside], high["rgb"][outside])


def test_samples_converge_on_the_mean_in_linear_light(job):
    job = job.but({"color.map": "gray", "color.scale": 3})
    fine = job.run({"image.width": 45 * 24, "image.height": 30 * 24})["rgb"][0]
    expected = linear_light(fine).reshape(30, 24, 45, 24, 3).mean((1, 3))
    errors = [
        linear_light(job.run({"sampling.samples": samples})["rgb"][0]) - expected
        for samples in (16, 1024)
    ]
    assert errors[1].std() < min(0.015, errors[0].std() / 3)
    assert abs(errors[1].mean()) < 0.002


def test_jitter_depends_on_the_seed_alone_and_one_sample_has_none(job):
    centres = job.run()
    np.testing.assert_array_equal(job.run({"seed": 5})["rgb"], centres["rgb"])
    job = job.but({"sampling.samples": 9})
    first = job.run()
    for name in ("iterations", "smooth"):
        np.testing.assert_array_equal(first[name], centres[name])
    for per_launch in (1, 3):
        again = job.run({"sampling.samples_per_launch": per_launch}, "--threads", per_launch)
        np.testing.assert_array_equal(again["light"], first["light"])
    assert np.mean(job.run({"seed": 5})["light"] != first["light"]) > 0.5


@pytest.mark.parametrize(
    ("changes", "steps"),
    [
        ({}, [16, 48]),
        (DEEP, [1, 1, 6]),
        (ZOOM, [2, 3]),
        # The longer run is cut into two bands.
        ({"image.width": 600, "image.height": 400, "view.max_iterations": None}, [16, 24]),
    ],
)
def test_continuing_gives_the_bits_of_one_run(job, changes, steps):
    job, earlier = job.but(changes), None
    for number, samples in enumerate(steps):
        step = job.but({"sampling.samples": samples, "sampling.continue_from": earlier})
        step.call("-o", earlier := f"{number}.h5")
    continued, whole = load(earlier), job.run({"sampling.samples": sum(steps)})
    for name in ("iterations", "smooth", "rgb", "light", "max_iterations", "@samples"):
        np.testing.assert_array_equal(continued[name], whole[name], err_msg=name)


def test_only_the_same_picture_is_continued(job):
    job.but({"sampling.samples": 2}).call("-o", "old.h5")
    job.but({"sampling.samples": 2, "output.arrays": ["rgb"]}).call("-o", "bare.h5")
    assert "light" in job.refusal({"sampling.continue_from": "bare.h5"})
    job = job.but({"sampling.continue_from": "old.h5"})
    for key, value, named in [
        ("view.center", ["-0.7453" + "0" * 40 + "1", "0.1127"], "view.center"),
        ("view.half_height", "6e-4", "half_height"),
        ("view.max_iterations", 999, "view.max_iterations"),
        ("image.width", 46, "image.width"),
        ("color.scale", 2, "[color]"),
        ("seed", 1, "seed"),
        ("sampling.samples", 65535, "over 65536"),
        ("sampling.continue_from", "job.toml", "job.toml"),
    ]:
        assert named in job.refusal({key: value})
    assert job.run({"view.half_height": 0.00065})["@samples"] == 3


def test_the_png_is_the_rgb_array(job):
    job = job.but({"output.png": "a view.png", "sampling.samples": 3})
    rgb = job.run()["rgb"][0]
    np.testing.assert_array_equal(read_png("a view.png"), rgb)
    os.remove("job.h5")
    assert "--overwrite" in job.refusal()
    assert "rgb" not in job.run({"output.arrays": []})
    np.testing.assert_array_equal(read_png("a view.png"), rgb)


@pytest.mark.parametrize("kept", [[], ["iterations"]])
def test_the_colours_of_a_png_leave_no_dead_space(kept):
    # Two bands, so that the arrays lie among each other in the file.
    size = {"image.width": 4096, "image.height": 2304, "view.max_iterations": 1}
    job = Job("kiln-mandelbrot", "cpu", size | {"view.half_height": 300, "output.png": "a.png"})
    result = job.run({"output.arrays": kept})
    assert os.path.getsize("job.h5") < 2**20 + 1.05 * sum(result[name].nbytes for name in kept)
    assert "already holds" in job.but({"output.arrays": kept}).call().stdout
    assert result["@samples"] == 1
    pytest.importorskip("netCDF4")
    with xarray.open_datatree("job.h5") as tree:
        assert tree["half_height"].dims == ("frame",)
        for name in kept:
            assert tree[name].dims == ("frame", "y", "x")
            y, x = np.ogrid[:2304, :4096]
            outside = np.hypot((x - 2047.5) / 3.84 - 0.75, (y - 1151.5) / 3.84) > 256
            np.testing.assert_array_equal(tree[name][0], np.where(outside, 1, -1))


def test_a_plot_replaces_no_picture_but_a_plot():
    rgb = Job("kiln-mandelbrot", "cpu", SEAHORSE).run({"output.png": "job.png"})["rgb"][0]
    for _ in range(2):
        subprocess.run([sys.executable, ROOT / "scripts/plot", "job.h5"], check=True)
    np.testing.assert_array_equal(read_png("job.png"), rgb)
    assert read_png("job.plot.png").std() > 10


def test_a_zoom_writes_frames_and_no_arrays_in_shards_too(job):
    frames = job.run(ZOOM)["rgb"]
    job = job.but(ZOOM | {"output.png": "frames/f.png"})
    for shard in range(2):
        job.call("--shard", f"{shard}/2")
    call("kiln", "merge", "job.0-of-2.h5", "job.1-of-2.h5", "-o", "merged.h5")
    assert not {"iterations", "smooth", "rgb"} & load("merged.h5").keys()
    files = sorted(Path("frames").iterdir())
    assert [file.name for file in files] == [f"f_0000{i}.png" for i in range(4)]
    np.testing.assert_array_equal([read_png(file) for file in files], frames)
    assert "f_00003.png is from a longer zoom" in job.refusal({"zoom.frames": 3}, "--overwrite")


def test_a_huge_image_is_drawn_in_bands_of_bounded_memory(job):
    wide = {"image.width": 65536, "image.height": 384, "view.half_height": "3e-6"}
    job = job.but(wide | {"output.arrays": ["iterations"], "view.max_iterations": 100})
    plan = job.but({"image.height": 65536, "output.png": "huge.png"}).call("--check").stdout
    assert " MiB" in next(line for line in plan.splitlines() if "host memory" in line)
    job.call()
    with h5py.File("job.h5") as result:
        middle = result["iterations"][0, :, 32768 - 200 : 32768 + 200]
    np.testing.assert_array_equal(middle, job.run({"image.width": 400})["iterations"][0])


@pytest.mark.parametrize("engine", ["netcdf4", "h5netcdf"])
def test_xarray_opens_it(job, engine):
    pytest.importorskip({"netcdf4": "netCDF4"}.get(engine, engine))
    job.run(ZOOM | {"sampling.samples": 2})
    with xarray.open_datatree("job.h5", engine=engine) as tree:
        assert tree["rgb"].dims == ("frame", "y", "x", "channel")
        assert tree["smooth"].dims == tree["iterations"].dims == ("frame", "y", "x")
        assert tree["half_height"].values[-1] == "1e-12"


@pytest.mark.parametrize("changes", [ZOOM, {"output.arrays": ["iterations"]}])
def test_it_is_plotted(job, changes):
    job.run(changes)
    subprocess.run([sys.executable, ROOT / "scripts/plot", "job.h5"], check=True)
    assert read_png("job.png").std() > 10


@pytest.mark.parametrize("name", ["zoom", "minibrot"])
def test_the_other_examples_have_contrast_at_every_depth(backend, name):
    small = ["image.width=96", "image.height=54", "sampling.samples=1", "output.png=f.png"]
    small += ["zoom.frames=12"] if name == "zoom" else []
    arguments = [word for setting in small for word in ("--set", setting)]
    config = ROOT / f"configs/mandelbrot/{name}.toml"
    call("kiln-mandelbrot", config, "--backend", backend, *arguments)
    assert min(read_png(file).std((0, 1)).max() for file in Path().glob("f*.png")) > 20


@pytest.mark.parametrize("kind", ["zoom", "still"])
def test_on_clusters(job, kind):
    on_gpu = job.backend == "cuda"
    changes = {
        "zoom": {
            "view.center": ["0", "1"],
            "zoom.frames": 5,
            "zoom.final_half_height": "1e-1500",
            "image.width": 160,
            "image.height": 120,
            "sampling.samples": 12_000 if on_gpu else 6,
        },
        "still": {
            "image.width": 640,
            "image.height": 400,
            "sampling.samples": 3000 if on_gpu else 40,
        },
    }
    launches = {"sampling.samples_per_launch": 50 if on_gpu else 1, "view.max_iterations": None}
    check_on_clusters(job.but(changes[kind] | launches))
