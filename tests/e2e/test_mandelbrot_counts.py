"""kiln-mandelbrot's counts, against exact iteration."""

import json
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from harness import Job, call, load
from mandelbrot_truth import SEAHORSE, assert_exact

WHOLE = {"view.center": ["-0.75", "0"], "view.half_height": "1.25"}
SMALL = {"image.width": 16, "image.height": 12}


@pytest.fixture
def job(backend):
    return Job("kiln-mandelbrot", backend, SEAHORSE)


def view(center, half_height, limit):
    return {"view.center": center, "view.half_height": half_height, "view.max_iterations": limit}


@pytest.mark.parametrize("number", range(6))
def test_the_reference_views(job, reference_data, number):
    known = json.loads((reference_data / "mandelbrot/views.json").read_text())["views"][number]
    center = [known["center_re"], known["center_im"]]
    job = job.but(view(center, known["half_height"], known["max_iter"]))
    stable = np.array(known["unstable"]) == 0
    # At an odd multiple of the size, the middle pixel of each square is the same point.
    for multiple in (1, 9):
        counts = job.run({"image.width": 16 * multiple, "image.height": 12 * multiple})
        middles = counts["iterations"][0, multiple // 2 :: multiple, multiple // 2 :: multiple]
        np.testing.assert_array_equal(middles[stable], np.array(known["counts"])[stable])


@pytest.mark.parametrize(("width", "height"), [(37, 21), (1, 9), (130, 1)])
def test_pixels_are_square_and_the_imaginary_axis_points_up(job, width, height):
    half_height = "6.5e-4" if height > 1 else "1e-5"
    counts = job.run(
        {"image.width": width, "image.height": height, "view.half_height": half_height}
    )["iterations"]
    assert counts.shape == (1, height, width)
    assert_exact(counts[0], SEAHORSE["view.center"], half_height, 1000)


@pytest.mark.parametrize(
    ("center", "half_height", "height"),
    [
        (["-0.75", "0"], "1.25", 37),
        (["-1.7549", "-0.0"], "0.02", 48),
        (["-2", "0"], "1e-30", 21),
        (["-2", "1e-400"], "1e-400", 20),
    ],
)
def test_a_mirrored_half_is_what_drawing_it_gives(job, center, half_height, height):
    job = job.but(view(center, half_height, 2000) | {"image.height": height})
    # A picture with jitter is drawn in full.
    mirrored, drawn = job.run(), job.run({"sampling.samples": 2})
    for name in ("iterations", "smooth"):
        np.testing.assert_array_equal(mirrored[name], drawn[name])
    rgb = mirrored["rgb"][0]
    assert np.array_equal(rgb, rgb[::-1]) == (Decimal(center[1]) == 0)


@pytest.mark.parametrize("half_height", ["6.5e-4", "1e-12"])
def test_the_limit_is_the_last_count(job, half_height):
    job = job.but({"view.half_height": half_height, "view.max_iterations": 5000})
    counts = job.run()["iterations"]
    for limit in (1, int(np.median(counts)) - 1, int(np.median(counts))):
        limited = job.run({"view.max_iterations": limit})["iterations"]
        np.testing.assert_array_equal(limited, np.where(counts <= limit, counts, -1))


def test_the_smooth_count_follows_its_formula(job):
    result = job.run(WHOLE | {"view.max_iterations": 30})
    y, x = np.mgrid[:30, :45]
    c = -0.75 + (x - 22 - 1j * (y - 14.5)) * 2.5 / 30
    z, expected = np.zeros_like(c), np.full(c.shape, np.nan)
    for count in range(1, 31):
        z = np.where(np.isnan(expected), z * z + c, 0)
        out = np.abs(z) > 256
        expected[out] = count + 1 - np.log2(np.log2(np.abs(z[out])) / 8)
    np.testing.assert_allclose(result["smooth"][0], expected, atol=1e-5, equal_nan=True)
    np.testing.assert_array_equal(np.isnan(result["smooth"]), result["iterations"] == -1)


@pytest.mark.parametrize("half_height", ["1", "1e-40"])
@pytest.mark.parametrize(
    ("re", "count"), [("-2", -1), ("-2.0001", 11), ("-2." + "0" * 29 + "1", 54)]
)
def test_the_tip_of_the_needle(job, re, count, half_height):
    changes = view([re, "0"], half_height, 10_000) | {"image.width": 3, "image.height": 3}
    assert job.run(changes)["iterations"][0, 1, 1] == count


@pytest.mark.parametrize(
    ("first", "last"), [(5, 9), (12, 17), (36, 46), (56, 64), (268, 274), (300, 326)]
)
def test_frames_are_exact_where_number_types_change(job, first, last):
    job = job.but(view(["0", "1"], f"1e-{first}", 2000) | SMALL)
    zoom = job.run({"zoom.frames": 5, "zoom.final_half_height": f"1e-{last}"})
    half_heights = [text.decode() for text in zoom["half_height"]]
    logarithms = [float(Decimal(text).log10()) for text in half_heights]
    np.testing.assert_allclose(logarithms, -np.linspace(first, last, 5), rtol=1e-14)
    for counts, half_height in zip(zoom["iterations"], half_heights, strict=True):
        single = job.run({"view.half_height": half_height})["iterations"][0]
        np.testing.assert_array_equal(counts, single)
        assert_exact(counts, ["0", "1"], half_height, 2000, where=np.eye(12, 16))


def test_a_view_at_1e_minus_4000(job):
    counts = job.run(view(["0", "1"], "1e-4000", None) | SMALL)["iterations"][0]
    assert len(np.unique(counts)) > 4
    assert_exact(counts, ["0", "1"], "1e-4000", 20_000, where=np.eye(12, 16, k=15))


@pytest.mark.parametrize("limit", [None, 2_000_000_000])
@pytest.mark.parametrize(
    ("center", "half_height"),
    [
        (["0", "0"], "0.1"),
        (["-0.1226", "0.7449"], "0.01"),
        (["-0.749999999", "0"], "1e-11"),
        (["-1.7549", "0"], "1e-50"),
        (["0.2", "0.1"], "1e-500"),
        (["-0.75", "0"], "1e-14"),
        (["-0.75", "0"], "1e-400"),
        (["0.25", "0"], "1e-30"),
    ],
)
def test_a_view_that_is_all_inside_ends(job, center, half_height, limit):
    # Iterating these pixels to the limit would take days.
    result = job.run(view(center, half_height, limit) | {"image.width": 640, "image.height": 480})
    assert (result["iterations"] == -1).all()
    assert not result["rgb"].any()


@pytest.mark.parametrize("half_height", ["1e-8", "1e-16"])
def test_the_inside_of_the_cusp_is_known_at_once(job, half_height):
    result = job.run(view(["0.25", "0"], half_height, None))
    assert (result["iterations"] == -1).all()
    assert result["max_iterations"] == [4096]


def test_the_gap_at_the_cusp_is_exact(job):
    # At x past the cusp it is 4 x^1.5 wide, and its points need pi / sqrt(x) iterations.
    center = ["0.2500001", "0"]
    counts = job.run(view(center, "1e-10", 15_000) | {"image.width": 2, "image.height": 40})
    counts = counts["iterations"][0]
    assert counts[0, 0] == -1 < counts[20, 0]
    assert_exact(counts, center, "1e-10", 15_000)


def test_a_reference_that_escapes_before_the_pixels(job):
    center = ["3e-51", "1." + "0" * 50 + "4"]
    counts = job.run(view(center, "1e-50", 1000) | {"image.width": 21, "image.height": 15})
    counts = counts["iterations"][0]
    assert counts.max() > counts[7, 10] > 0
    assert_exact(counts, center, "1e-50", 1000)


def test_no_digit_of_the_centre_is_lost(job):
    re, im = "3e-401", "1." + "0" * 400 + "7"
    job = job.but(view([re, im], "1e-400", 2000) | SMALL)
    quoted = job.run()
    assert_exact(quoted["iterations"][0], [re, im], "1e-400", 2000, where=np.eye(12, 16))

    Path("bare.toml").write_text(Path("job.toml").read_text().replace('"', ""))
    Path("stored.toml").write_bytes(quoted["config"])
    other = job.but(WHOLE).write("other.toml")
    deep = ["--set", "view.half_height=1e-400"]
    for arguments in (
        ["bare.toml"],
        ["stored.toml"],
        [other, *deep, "--set", f"view.center=[{re}, {im}]"],
        [other, *deep, "--set", f"view.center[0]={re}", "--set", f"view.center[1]={im}"],
    ):
        call(job.tool, *arguments, "--backend", job.backend, "-o", "same.h5")
        np.testing.assert_array_equal(load("same.h5")["iterations"], quoted["iterations"])
        Path("same.h5").unlink()


@pytest.mark.parametrize(
    ("center", "half_height"),
    [
        (["-0.75", "0"], "1.25"),
        (["-0.75", "0.001"], "1e-4"),
        (["-0.74364388703715887077806454", "0.13182590420531229282109735"], "1e-14"),
    ],
)
def test_the_default_limit_leaves_little_to_change(job, center, half_height):
    job = job.but(view(center, half_height, None) | {"image.width": 120, "image.height": 90})
    chosen = job.run()
    further = job.run({"view.max_iterations": 16 * chosen["max_iterations"][0]})
    assert (chosen["iterations"] > 0).any()
    assert np.mean(chosen["iterations"] != further["iterations"]) < 1e-3


def test_a_picture_that_never_settles_exits_3(job):
    # In the neck, -0.75 + yi needs about pi / y iterations.
    changes = view(["-0.75", "0"], "6e-8", None)
    done = job.but(changes | {"image.width": 1, "image.height": 2}).call(status=3)
    assert "view.max_iterations" in done.stdout + done.stderr


def test_a_view_that_stays_blank_is_given_up(job):
    # So near the root of a bulb, orbits neither escape nor settle.
    size = {"image.width": 8, "image.height": 8}
    done = job.but(view(["-1.249999997", "0"], "6.4e-8", None) | size).call(status=3)
    assert "still blank" in done.stdout + done.stderr
    result = load("job.h5")
    assert (result["iterations"] == -1).all()
    assert result["max_iterations"] == [1024]


def test_the_search_finds_a_picture_that_begins_late(job):
    # In the neck, -0.75 + yi needs about pi / y iterations.
    size = {"image.width": 10, "image.height": 8}
    result = job.run(view(["-0.75", "8e-6"], "1e-13", None) | size)
    np.testing.assert_allclose(result["iterations"], np.pi / 8e-6, rtol=1e-3)
