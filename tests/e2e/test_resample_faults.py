"""Faults that other resamplers have, and bad configs."""

import math
import os
import re
import subprocess
from functools import partial

import h5py
import numpy as np
import pytest
from cluster_checks import check_kills, check_mpi, check_shards
from harness import Job, load
from resample_truth import EDGE, decibels, read_wav, resample, rms, tones, write_wav


@pytest.fixture
def job(backend):
    return Job("kiln-resample", backend, {"input.file": "signal.npy", "input.rate": 44100})


def peak_memory(job):
    """Of a run, in bytes. GNU time is not used, and ru_maxrss would count this process's pages."""
    process = subprocess.Popen(job.command("--overwrite", "--quiet"), stdout=subprocess.DEVNULL)
    peak = 0
    while True:
        with open(f"/proc/{process.pid}/status") as status:
            if found := re.search(r"VmHWM:\s*(\d+)", status.read()):
                peak = 1024 * int(found[1])
        try:
            assert process.wait(0.01) == 0
        except subprocess.TimeoutExpired:
            continue
        return peak


@pytest.mark.parametrize(
    ("length", "old", "new", "expected"),
    [
        (43779, 43779, 16000, 16000),
        (16_777_217, 22050, 44100, 33_554_434),
        (44101, 44100, 48000, 48002),
        (10, 1, 0.1, 1),
        (30, 0.3, 0.7, 70),
        (1, 48000, 48, 1),
        (1, 48, 48000, 1000),
        (0, 44100, 48000, 0),
    ],
)
def test_lengths_are_exact(job, length, old, new, expected):
    np.save("signal.npy", np.ones(length, np.int8))
    job.but({"input.rate": old, "resample.rate": new}).call()
    with h5py.File("job.h5") as result:
        assert result["signals/0/samples"].shape == (1, expected)
        assert result["signals/0/samples"].attrs["rate"] == new


@pytest.mark.parametrize("new", [48000, 44101, 16000, 441, 441000])
def test_an_impulse_lands_on_its_time(job, new):
    signal = np.zeros(88200)
    signal[44100] = 1
    response = resample(job, signal, {"resample.rate": new})[0]
    assert response.argmax() == new
    assert np.abs(response[1:] - response[:0:-1]).max() < 1e-6 * response.max()


@pytest.mark.parametrize("new", [48000, 44101, 300])
def test_the_signal_is_zero_outside_the_file(job, new):
    signal = np.random.default_rng(1).standard_normal(2000)
    alone = resample(job, signal, {"resample.rate": new})
    padded = resample(job, np.pad(signal, 44100), {"resample.rate": new})
    np.testing.assert_allclose(alone, padded[:, new : new + alone.shape[1]], atol=3e-6)


def test_memory_does_not_grow_with_the_rates_common_multiple(job):
    np.save("signal.npy", np.ones(4_000_000, np.float32))
    plain = peak_memory(job.but({"input.rate": 32000, "resample.rate": 16000}))
    awkward = peak_memory(job.but({"input.rate": 16001, "resample.rate": 16000}))
    assert awkward < plain + (100 << 20)


def test_ten_hours_stream_in_under_a_gibibyte(backend, report):
    """And an hour in, or ten, the phase has not drifted."""
    rate = 44100 if backend == "cuda" else 8000
    settings = {"input.tones": [1.7], "input.duration": 36000, "input.rate": rate}
    peak = peak_memory(Job("kiln-resample", backend, settings | {"resample.rate": 48.001}))
    report("peak_mib", peak / 2**20)
    assert peak < 1 << 30
    actual = load("job.h5")["signals/0/samples"]
    error = actual - 0.5 * tones([1.7], 48.001, actual.shape[1], phase=0)
    assert decibels(np.abs(error[0, EDGE:-EDGE]).max() / 0.5) < -120


def test_samples_and_audio_stream_out_in_under_a_gibibyte(backend, report):
    seconds = 1500 if backend == "cuda" else 300
    settings = {"input.tones": [440, 660], "input.duration": seconds, "input.rate": 44100}
    changes = {"resample.rate": 48000, "output.audio": "out.wav"}
    peak = peak_memory(Job("kiln-resample", backend, settings | changes))
    report("peak_mib", peak / 2**20)
    assert peak < 1 << 30
    assert os.path.getsize("out.wav") > 8 * 48000 * seconds


def test_the_phase_holds_for_an_hour_at_an_awkward_ratio(backend):
    settings = {"input.tones": [1800], "input.duration": 3600, "input.rate": 4000}
    changes = {"resample.rate": 4001, "resample.quality": "very-high"}
    Job("kiln-resample", backend, settings | changes).call()
    last = np.arange(3599 * 4001, 3600 * 4001 - EDGE)
    with h5py.File("job.h5") as result:
        actual = result["signals/0/samples"][0, last[0] : last[-1] + 1]
    assert decibels(rms(2 * actual - tones([1800], 4001, last, phase=0)) * math.sqrt(2)) < -175


def test_overshoot_is_kept_as_floats_and_refused_as_integers(job):
    write_wav("square.wav", np.tile([1, 1, -1, -1], 2000), 12000)
    job = job.but({"input.file": "square.wav", "input.rate": None, "resample.rate": 48000})
    job.run({"output.audio": "float.wav"})
    assert np.abs(read_wav("float.wav")[1][0, 4000:-4000]).max() == pytest.approx(2**0.5, 1e-5)

    job = job.but({"output.audio": "whole.wav", "output.sample_format": "pcm16"})
    summary = job.call("--overwrite", status=3).stdout
    assert not [name for name in os.listdir() if name.startswith("whole")]
    result = load("job.h5")
    assert result["files/peak"][0] == np.abs(result["signals/0/samples"]).max() > 1.414
    assert b"clip" in result["files/status"][0]
    gain = float(re.search(r"gain_db = (\S+) would fit", summary)[1])
    job.but({"output.gain_db": gain + 0.02}).call("--overwrite", status=3)
    job.run({"output.gain_db": gain})
    assert 0.997 < np.abs(read_wav("whole.wav")[1]).max() <= 1


@pytest.mark.parametrize("length", [0, 1])
@pytest.mark.parametrize("name", ["out.wav", "out.flac", "out.aiff"])
def test_empty_and_one_sample_files_are_converted(job, length, name):
    write_wav("short.wav", np.full((2, length), 0.5), 24000, "pcm16")
    job = job.but({"input.file": "short.wav", "input.rate": None})
    samples = job.run({"resample.rate": 48000, "output.audio": name})["signals/0/samples"]
    assert samples.shape == (2, 2 * length)
    np.testing.assert_allclose(samples[:, :1], 0.5 * 0.955, rtol=1e-6)
    np.testing.assert_allclose(
        job.run({"input.file": name})["signals/0/samples"], samples, atol=1e-6
    )


@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_a_sample_that_is_no_number_is_named(job, value, word):
    signal = np.zeros((2, 5000))
    signal[1, 4321] = value
    np.save("signal.npy", signal)
    message = job.refusal({"resample.rate": 48000, "output.audio": "out.wav"})
    assert word in message
    assert "sample 4321 of channel 1" in message


@pytest.mark.parametrize("scale", [1e-60, 1e-36, 1e60])
def test_a_signal_beyond_float32_asks_for_float64(scale):
    job = Job("kiln-resample", "cpu", {"input.file": "signal.npy", "input.rate": 44100})
    job = job.but({"resample.rate": 48000})
    signal = scale * tones([1000], 44100, 2000)
    np.save("signal.npy", signal)
    assert 'resample.precision = "float64"' in job.refusal()
    actual = resample(job, signal, {"resample.precision": "float64"}) / scale
    assert decibels(rms((actual - tones([1000], 48000, actual.size))[0, EDGE:-EDGE])) < -120
    assert not resample(job, 0 * signal).any()


def test_overflow_is_refused(job):
    np.save("signal.npy", np.tile(np.float32([3e38, 3e38, -3e38, -3e38]), 500))
    assert "overflows float32" in job.refusal({"resample.rate": 88200})


@pytest.mark.parametrize("new", [48000, 44101])
def test_many_channels_stay_apart(job, new):
    scales = np.arange(1, 1302)[:, None]
    signal = scales * tones([5000], 44100, 1000)
    actual = resample(job, signal, {"resample.rate": new, "input.axes": "cs"})
    error = actual / scales - tones([5000], new, actual.shape[1])
    assert decibels(rms(error[:, EDGE:-EDGE])).max() < -120


def test_more_channels_than_samples_needs_axes(job):
    signal = np.random.default_rng(2).standard_normal((3000, 2)).astype(np.float32)
    np.save("signal.npy", signal)
    assert "axes" in job.refusal()
    np.testing.assert_array_equal(resample(job, signal, {"input.axes": "sc"}), signal.T)


@pytest.mark.parametrize(
    "changes",
    [
        {"resample.rate": 48000, "output.audio": "out.wav", "output.sample_format": "pcm16"},
        {"resample.rate": 9001},
        {"resample.rate": 14700},
        {"jitter.gaussian_ps": 1e6},
    ],
)
def test_threads_and_so_blocks_do_not_change_a_bit(job, changes):
    signal = np.random.default_rng(3).uniform(-0.3, 0.3, (3, 400_000))
    results = []
    for threads in (1, 3):
        results.append(resample(job, signal, changes, "--threads", threads))
        if "output.audio" in changes:
            results[-1] = np.vstack([results[-1], read_wav("out.wav")[1]])
    np.testing.assert_array_equal(*results)


def test_very_short_files_keep_their_rows_when_they_share_a_task(job):
    lengths = 100 + np.arange(43)
    for index, length in enumerate(lengths):
        np.save(f"{index}.npy", np.full(length, np.nan if index == 17 else index + 1, np.float32))
    job.but({"input.file": None, "input.files": ["*.npy"]}).call("--threads", 2, status=3)
    result = load("job.h5")
    assert list(result["failures/item"]) == [17]
    for index in set(range(43)) - {17}:
        assert result["files/path"][index].endswith(f"/{index}.npy".encode())
        assert result["files/peak"][index] == index + 1
        assert result[f"signals/{index}/samples"].tolist() == [[index + 1] * lengths[index]]


@pytest.mark.parametrize(
    "check",
    [check_kills, partial(check_shards, merger="kiln"), check_mpi],
    ids=["kills", "shards", "ranks"],
)
def test_it_survives(backend, check):
    """Long signals that stream, short ones that go side by side, and one that fails late.

    A checkpoint falls between blocks, and a GPU takes each of these signals as one. It gets more of
    them, or the job would end after a kill or two and start CUDA for round after round.
    """
    random = np.random.default_rng(4)
    for index, length in enumerate([5_000_000, 900, 0, 6_000_000, 40_000, 4_500_000, 5_000_000]):
        signal = random.standard_normal(length, np.float32)
        signal[-1:] *= np.nan if index == 5 else 1
        np.save(f"signal{index}.npy", signal)
    for index in range(7, 20 if backend == "cuda" and check is check_kills else 7):
        os.link("signal0.npy", f"signal{index}.npy")
    settings = {"input.files": ["signal*.npy"], "input.rate": 44100, "resample.rate": 4411}
    job = Job("kiln-resample", backend, settings | {"jitter.uniform_ps": 1000})
    job.call("-o", "unbroken.h5", status=3)
    assert "signals/5/samples" not in load("unbroken.h5")
    check(job, "unbroken.h5")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"input.rate": None}, "input.rate"),
        ({"input.file": None}, "one of file, files and tones"),
        ({"input.files": ["*.npy"]}, "one of file, files and tones"),
        ({"input.file": None, "input.files": ["*.wav"]}, "no file matches"),
        ({"input.axes": "s"}, "2 x 100"),
        ({"input.duration": 3}, "input.duration"),
        ({"input.file": "job.toml", "input.rate": None}, "not recognised. It must be audio"),
        ({"input.file": "."}, "input.files"),
        ({"input.file": "*.npy"}, "input.files"),
        ({"input.file": None, "input.tones": [22050], "input.duration": 1}, "below half"),
        ({"resample.rate": 0}, "above 0"),
        ({"resample.rate": 1e12}, "65536 times"),
        ({"resample.delay": 1e30}, "resample.delay"),
        ({"resample.qualty": "high"}, "quality"),
        ({"resample.quality": "very-high", "resample.precision": "float32"}, "needs float64"),
        ({"resample.half_width": 100}, 'kernel = "sinc"'),
        ({"resample.kernel": "sinc", "resample.half_width": 2**24 + 1}, "16777216"),
        ({"resample.times": []}, "at least one"),
        ({"jitter.sine_ps": 5}, "jitter.sine_hz"),
        ({"jitter.uniform_ps": -1}, "0 or more"),
        ({"output.audio": "out.mp3"}, ".flac"),
        ({"output.audio": "out.wav", "resample.rate": 100.5}, "whole rate"),
        ({"output.audio": "out.flac", "output.sample_format": "float32"}, "FLAC holds"),
        ({"output.audio": "out.flac", "resample.rate": 96001}, "FLAC has no rate"),
        ({"output.audio": "out.wav", "output.format": "flac"}, "does not go with"),
        ({"output.audio": "signal.npy", "output.format": "wav"}, "never replaced"),
        ({"output.sample_format": "pcm16"}, "needs output.audio"),
    ],
)
def test_bad_configs_name_their_cause(changes, cause):
    np.save("signal.npy", np.zeros((2, 100)))
    job = Job("kiln-resample", "cpu", {"input.file": "signal.npy", "input.rate": 44100})
    assert cause in job.refusal(changes)
