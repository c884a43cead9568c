"""kiln-mandelbrot's location files, and what it refuses."""

from pathlib import Path

import numpy as np
import pytest
from harness import Job, call
from mandelbrot_truth import SEAHORSE

RE, IM = "3e-61", "1." + "0" * 60 + "7"
KFR = f"Re: {RE}\nIm: {IM}\nZoom: 4E60\nIterations: 900\nPower: 2\nRatio: 360.000000\nColors: 0,\n"
F3 = (
    f'program = "fraktaler-3"\nlocation.real = "{RE}"\nlocation.imag = """\n{IM[:30]}\\\n'
    f'{IM[30:]}"""\nlocation.zoom = "4e60"\nbailout.iterations = 900\n'
)
NO_VIEW = {"view.center": None, "view.half_height": None, "view.max_iterations": None}


@pytest.fixture
def job():
    return Job("kiln-mandelbrot", "cpu", SEAHORSE)


def located(job, name, text, **options):
    Path(name).write_text(text, **options)
    return job.but(NO_VIEW | {"view.location": name})


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("", "\r\n"), ("\ufeff", "\r\n")])
@pytest.mark.parametrize(
    ("name", "text", "flipped"),
    [
        ("spot.kfr", KFR, True),
        ("SPOT.KFR", KFR + "\nImagPointsUp: 1", False),
        ("spot.f3.toml", F3, False),
        ("spot.f3.toml", F3 + "transform.reflect = true\n[[formula]]\npower = 2", True),
    ],
    ids=["kfr", "kfr-up", "f3", "f3-reflected"],
)
def test_a_location_gives_its_programs_picture(job, name, text, flipped, mark, newline):
    expected = job.run({"view.center": [RE, IM], "view.half_height": "5e-61"})["iterations"]
    result = located(job, name, mark + text, newline=newline).run()
    np.testing.assert_array_equal(result["iterations"], expected[:, ::-1] if flipped else expected)
    assert result["max_iterations"] == [900]


def test_defaults_that_an_f3_file_omits_and_a_limit_that_overrides(job):
    job = located(job, "spot.f3.toml", 'location.real = "-1"')
    result = job.run()
    assert result["center"].tolist() == [b"-1", b"0"]
    assert (result["half_height"], result["max_iterations"]) == ([b"2"], [1024])
    assert job.run({"view.max_iterations": 7})["max_iterations"] == [7]
    assert "view.location" in job.refusal({"view.half_height": 1})


@pytest.mark.parametrize(("name", "text"), [("a.kfr", KFR), ("a.f3.toml", F3)], ids=["kfr", "f3"])
def test_a_limit_overrides_one_that_is_too_high(job, name, text):
    job = located(job, name, text.replace("900", "10000000000"))
    assert "2000000000" in job.refusal()
    assert job.run({"view.max_iterations": 7})["max_iterations"] == [7]


def test_a_zoom_into_a_location_ends_on_its_picture(job):
    job = located(job, "spot.kfr", KFR)
    job_in = job.but({"view.half_height": 1.5, "zoom.frames": 3})
    zoom = job_in.run()
    assert zoom["half_height"][[0, 2]].tolist() == [b"1.5", b"5e-61"]
    np.testing.assert_array_equal(zoom["iterations"][2], job.run()["iterations"][0])
    assert job_in.run({"zoom.final_half_height": "1e-9"})["half_height"][2] == b"1e-9"
    assert "view.half_height" in job.refusal({"zoom.frames": 3})


def test_a_location_file_is_not_a_config(job):
    Path("spot.f3.toml").write_text(F3)
    assert "view.location" in call(job.tool, "spot.f3.toml", status=2).stderr


def test_a_long_bad_number_is_not_quoted_in_full(job):
    assert len(located(job, "a.kfr", KFR.replace("3e-61", "0," + "3" * 9000)).refusal()) < 400


@pytest.mark.parametrize(
    ("name", "text", "named"),
    [
        ("a.kfr", "", "Re"),
        ("a.kfr", KFR.replace("Zoom", "zoom"), "Zoom"),
        ("a.kfr", KFR.replace("4E60", "4,5E60"), "a.kfr:3: Zoom"),
        ("a.kfr", KFR.replace("4E60", "0"), "Zoom"),
        ("a.kfr", KFR.replace("900", "-1"), "Iterations"),
        ("a.kfr", KFR.replace("07\n", "\n07\n"), "one line"),
        ("a.kfr", KFR + "Re: 1", "different values"),
        ("a.kfr", KFR.replace("Power: 2", "Power: 3"), "Power"),
        ("a.kfr", KFR + "FractalType: 1", "FractalType"),
        ("a.kfr", KFR + "RotateAngle: 30", "RotateAngle"),
        ("a.f3.toml", "", "empty"),
        ("a.f3.toml", F3[:70], "not valid TOML"),
        ("a.f3.toml", F3.replace("4e60", "deep"), "location.zoom"),
        ("a.f3.toml", F3.replace("real", "re"), "location.real"),
        ("a.f3.toml", F3 + "[[formula]]\nabs_x = true", "abs_x"),
        ("a.f3.toml", F3 + "[[formula]]\npower = 3", "power"),
        ("a.f3.toml", F3 + "transform.rotate = 10", "transform.rotate"),
        ("a.txt", KFR, ".kfr or .f3.toml"),
    ],
    ids=lambda value: value[-16:],
)
def test_bad_locations_are_refused_by_name(job, name, text, named):
    assert named in located(job, name, text).refusal()


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("view.center", ["-0,75", "0"]),
        ("view.center", ["0", "0.1i"]),
        ("view.center", ["nan", "0"]),
        ("view.center", ["1e7", "0"]),
        ("view.center", ["0"]),
        ("view.half_height", "0"),
        ("view.half_height", -1),
        ("view.half_height", "1e-"),
        ("view.half_height", "1e-100001"),
        ("view.half_height", "1e-99999999999999999999"),
        ("view.max_iterations", 0),
        ("view.max_iterations", 2**31),
        ("view.centre", [0, 0]),
        ("image.width", 0),
        ("image.height", 2**20 + 1),
        ("sampling.samples", 0),
        ("sampling.continue_from", "absent.h5"),
        ("color.map", "rainbow"),
        ("color.map", ["#fff", "#000"]),
        ("color.map", ["#ffffff"]),
        ("color.scale", 0),
        ("zoom.frames", 10**7),
        ("output.png", "view.jpg"),
        ("output.arrays", ["counts"]),
        ("output.arrays", []),
        ("output.arrays", ["light"]),
    ],
)
def test_bad_values_are_refused_by_key(job, key, value):
    assert key in job.refusal({key: value})


def test_a_zoom_needs_both_of_its_keys(job):
    assert "zoom.final_half_height" in job.refusal({"zoom.frames": 3})
    assert "zoom.frames" in job.refusal({"zoom.final_half_height": 1e-9})
