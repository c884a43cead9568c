"""kiln-resample's audio, arrays and batches."""

import os
import resource
import shutil
import signal
import struct
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from cluster_checks import checkpoint_stamp, wait_for
from harness import Job, assert_same_arrays, call, load
from resample_truth import decibels, read_wav, rms, tones, write_wav


@pytest.fixture
def job(backend):
    return Job("kiln-resample", backend, {"input.file": "in.wav"})


@pytest.fixture
def cpu_job():
    """For what no engine has a part in."""
    return Job("kiln-resample", "cpu", {"input.file": "in.wav"})


def noise(channels, length, seed=0):
    """Exact in 16 bits."""
    return np.random.default_rng(seed).integers(-9000, 9000, (channels, length)) / 2**15


@pytest.mark.parametrize("extensible", [False, True])
@pytest.mark.parametrize("kind", ["pcm16", "pcm24", "pcm32", "float32", "float64"])
def test_wav_files_are_read_exactly(cpu_job, kind, extensible):
    samples = noise(3, 40001) + (0 if kind == "pcm16" else 2**-23)
    write_wav("in.wav", samples, 96000, kind, extensible)
    np.testing.assert_array_equal(cpu_job.run()["signals/0/samples"], samples)


@pytest.mark.parametrize(
    ("name", "kind", "magic"),
    [
        ("out.wav", "pcm16", b"RIFF"),
        ("out.wav", "pcm24", b"RIFF"),
        ("out.wav", "pcm32", b"RIFF"),
        ("out.WAV", None, b"RIFF"),
        ("out.wav", "float64", b"RIFF"),
        ("out.rf64", None, b"RF64"),
        ("out.flac", None, b"fLaC"),
        ("out.flac", "pcm16", b"fLaC"),
        ("out.aif", "pcm24", b"FORM"),
        ("out.aiff", None, b"FORM"),
    ],
)
def test_audio_holds_the_samples(cpu_job, name, kind, magic):
    write_wav("in.wav", noise(2, 50000), 44100)
    job = cpu_job.but({"resample.precision": "float64"})
    changes = {"resample.rate": 48000, "output.audio": name, "output.sample_format": kind}
    expected = job.run(changes)["signals/0/samples"]
    assert Path(name).read_bytes().startswith(magic)
    assert b"PEAK" not in Path(name).read_bytes()[:200]
    kind = kind or ("pcm24" if magic == b"fLaC" else "float32")
    error = {"float32": 2**-24, "float64": 0}.get(kind, 1.5 * 2 ** (1 - int(kind[-2:])))
    if magic == b"RIFF":
        rate, actual = read_wav(name)
        assert rate == 48000
    else:
        actual = job.run({"input.file": name, "input.rate": 48000})["signals/0/samples"]
    np.testing.assert_allclose(actual, expected, atol=error, rtol=0)


def test_dither_makes_rounding_errors_white_and_even(cpu_job):
    """Rounded without it, a tone of a third of a step would vanish."""
    quiet = np.repeat(tones([1000], 48000, 200_000), 2, axis=0) / 3
    write_wav("in.wav", quiet / 2**15, 48000)
    job = cpu_job.but({"output.audio": "out.wav", "output.sample_format": "pcm16"})
    job.run()
    error = read_wav("out.wav")[1] * 2**15 - quiet
    assert rms(error) == pytest.approx(0.5, rel=0.01)
    assert rms(error[np.abs(quiet) < 0.05]) == pytest.approx(0.5, rel=0.02)
    assert abs(error.mean()) < 0.004
    assert abs(np.corrcoef(*error)[0, 1]) < 0.01
    spectrum = np.abs(np.fft.rfft(error)) ** 2
    assert spectrum.max() < 17 * spectrum.mean()
    job.run({"output.dither": False})
    assert not read_wav("out.wav")[1].any()


def test_full_scale_passes_through_and_never_wraps(cpu_job):
    extremes = np.tile([-1, 1 - 2**-15], 500)
    write_wav("in.wav", extremes, 8000)
    cpu_job.run({"output.audio": "out.wav", "output.sample_format": "pcm16"})
    np.testing.assert_allclose(read_wav("out.wav")[1][0], extremes, atol=2**-15, rtol=0)


@pytest.mark.parametrize("name", ["out.wav", "out.flac"])
def test_integers_that_need_no_rounding_get_no_dither(cpu_job, name):
    samples = noise(2, 5000)
    write_wav("in.wav", samples, 16000, "pcm16")
    write_wav("deep.wav", samples, 16000, "pcm24")

    def changed(changes):
        cpu_job.run({"output.audio": name, "resample.rate": 16000} | changes)
        return (cpu_job.run({"input.file": name})["signals/0/samples"] != samples).any()

    assert not changed({"output.sample_format": "pcm16"})
    assert not changed({"output.sample_format": "pcm24"})
    assert changed({"output.sample_format": "pcm16", "output.gain_db": 1e-5})
    assert changed({"output.sample_format": "pcm16", "input.file": "deep.wav"})


def test_gain_applies_to_all_outputs(job):
    write_wav("in.wav", noise(1, 3000), 8000)
    plain = job.run({"resample.rate": 8001})["signals/0/samples"]
    result = job.run({"resample.rate": 8001, "output.gain_db": -6, "output.audio": "out.wav"})
    np.testing.assert_allclose(result["signals/0/samples"], plain * 10**-0.3, atol=2e-7)
    np.testing.assert_array_equal(read_wav("out.wav")[1], result["signals/0/samples"])


def test_speakers_keep_their_channels(cpu_job):
    write_wav("in.wav", noise(6, 100), 48000, "pcm24", extensible=True, mask=0x60F)
    cpu_job.run({"output.audio": "out.wav"})
    header = Path("out.wav").read_bytes()
    assert struct.unpack_from("<I", header, header.index(b"fmt ") + 28) == (0x60F,)


def test_files_that_are_cut_short_are_refused(cpu_job):
    write_wav("in.wav", noise(2, 50000), 44100, "pcm16")
    for name in ("cut.wav", "cut.aiff", "cut.rf64", "cut.flac"):
        cpu_job.run({"output.audio": name})
        os.truncate(name, os.path.getsize(name) // 2)
        assert name in cpu_job.refusal({"input.file": name}, "-o", "other.h5")
    assert "44100 Hz" in cpu_job.refusal({"input.rate": 48000}, "-o", "other.h5")


@pytest.mark.parametrize("counted", [0, 20000])
def test_a_recording_whose_header_was_not_finished_is_refused(cpu_job, counted):
    write_wav("in.wav", noise(2, 50000), 44100, "pcm16")
    data = bytearray(Path("in.wav").read_bytes())
    data[4:8], data[40:44] = struct.pack("<I", 36 + 4 * counted), struct.pack("<I", 4 * counted)
    Path("in.wav").write_bytes(data)
    assert f"counts {counted} samples, but {50000 - counted} more" in cpu_job.refusal()


@pytest.mark.parametrize("start", [b"LIST" + struct.pack("<I", 9000), b"ID3\3\0\0\0\0"])
@pytest.mark.parametrize("length", [0, 5001])
def test_tags_after_the_samples_are_passed_over(cpu_job, start, length):
    write_wav("in.wav", noise(1, length), 44100, "pcm24")
    with open("in.wav", "ab") as file:
        file.write(start + bytes(9000))
    np.testing.assert_array_equal(cpu_job.run()["signals/0/samples"], noise(1, length))


@pytest.mark.skipif(not shutil.which("sox"), reason="there is no sox to write these formats")
def test_a_chain_of_ogg_streams_is_refused(cpu_job):
    write_wav("in.wav", noise(2, 50001), 44100, "pcm16")
    for name in ("a.ogg", "b.ogg"):
        subprocess.check_call(["sox", "in.wav", name])
    Path("chain.ogg").write_bytes(Path("a.ogg").read_bytes() + Path("b.ogg").read_bytes())
    assert "several Ogg streams" in cpu_job.refusal({"input.file": "chain.ogg"})


@pytest.mark.skipif(not shutil.which("sox"), reason="there is no sox to write these formats")
@pytest.mark.parametrize(
    "target",
    [
        *("a.ogg", "a.w64", "a.au", "a.sph", "a.8svx", "a.avr", "a.wve", "a.mat4", "a.mat5"),
        *("a.sds", "a.caf", "-e ms-adpcm a.wav", "-e ima-adpcm a.w64", "-e gsm-full-rate a.wav"),
    ],
)
def test_other_formats_are_read_whole_or_refused(cpu_job, target):
    write_wav("in.wav", noise(1, 50000), 8000, "pcm16")
    subprocess.check_call(["sox", "in.wav", *target.split()])
    name = target.split()[-1]
    # Codecs fill up their last block.
    assert 50000 <= cpu_job.run({"input.file": name})["signals/0/samples"].size < 50600
    os.truncate(name, os.path.getsize(name) * 2 // 3)
    assert name in cpu_job.refusal({"input.file": name}, "-o", "other.h5")


def silent_mp3(kilobits, counted=None, rate=44100):
    """Stereo frames of 1,152 samples, at those bit rates. `counted` puts a Xing tag before them."""

    def frame(bit_rate, content=b""):
        codes = {32: 1, 128: 9, 320: 14}[bit_rate] << 4 | {44100: 0, 48000: 4}[rate]
        return (bytes([0xFF, 0xFB, codes, 0]) + content).ljust(144000 * bit_rate // rate, b"\0")

    tag = frame(128, bytes(32) + b"Xing" + struct.pack(">II", 1, counted)) if counted else b""
    return tag + b"".join(map(frame, kilobits))


ID3_TAGS = (b"ID3\3\0\0\0\0\1\0" + bytes(128), b"TAG" + bytes(125))


@pytest.mark.parametrize("tags", [(b"", b""), ID3_TAGS], ids=["bare", "id3"])
@pytest.mark.parametrize("counted", [None, 101])
def test_an_mp3_of_varying_bit_rate_is_read_to_its_end(cpu_job, tags, counted):
    Path("in.mp3").write_bytes(silent_mp3([320] + [32] * 100, counted).join(tags))
    length = cpu_job.run({"input.file": "in.mp3"})["signals/0/samples"].shape[1]
    assert length == 101 * 1152 - (529 if counted else 0)  # The decoder's delay.


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (silent_mp3([128] * 50)[:-100], "cut short"),
        (silent_mp3([128] * 50, 60).join(ID3_TAGS), "cut short"),
        (2 * silent_mp3([128] * 50, 50).join(ID3_TAGS), "joined"),
        (silent_mp3([128] * 50) + silent_mp3([128] * 50, rate=48000), "rate or channels change"),
    ],
    ids=["in a frame", "between frames", "joined", "two rates"],
)
def test_an_mp3_that_is_cut_or_joined_is_refused(cpu_job, content, cause):
    Path("in.mp3").write_bytes(content)
    assert cause in cpu_job.refusal({"input.file": "in.mp3"})


def test_a_wav_file_from_a_pipe_has_no_length_and_is_read_whole(cpu_job):
    write_wav("in.wav", noise(2, 5000), 44100, "pcm16")
    data = bytearray(Path("in.wav").read_bytes())
    data[4:8] = data[40:44] = b"\xff" * 4
    Path("in.wav").write_bytes(data)
    np.testing.assert_array_equal(cpu_job.run()["signals/0/samples"], noise(2, 5000))


def test_a_codec_that_cannot_seek_gives_the_same_in_any_order(cpu_job):
    """GSM 6.10: 65 bytes for 320 samples, which depend on all before them. Any bytes will do."""
    data = np.random.default_rng(5).bytes(65 * 4000)
    form = struct.pack("<HHIIHHHH", 0x31, 1, 8000, 1625, 65, 0, 2, 320)
    chunks = b"WAVEfmt " + struct.pack("<I", 20) + form + b"data" + struct.pack("<I", len(data))
    Path("in.wav").write_bytes(b"RIFF" + struct.pack("<I", len(chunks + data)) + chunks + data)
    np.save("decoded.npy", cpu_job.run()["signals/0/samples"])
    for changes in ({"resample.rate": 11025}, {"resample.times": [150.1, 2.2, 90.3]}):
        expected = cpu_job.run(changes | {"input.file": "decoded.npy", "input.rate": 8000})
        actual = cpu_job.run(changes, "--threads", 1)
        assert actual["signals/0/samples"].any()
        np.testing.assert_array_equal(actual["signals/0/samples"], expected["signals/0/samples"])


def test_arrays_are_read_in_every_layout(cpu_job):
    samples = noise(3, 400_000)
    np.save("rows.npy", samples)
    np.save("fortran.npy", np.asfortranarray(samples))
    np.save("columns.npy", np.ascontiguousarray(samples.T))
    np.save("fortran_columns.npy", samples.T)
    samples.T.astype(">f4").tofile("frames.bin")
    with h5py.File("arrays.h5", "w") as file:
        file.create_dataset("rows", data=samples, chunks=(2, 10000))
        file["named"], file["channel"] = samples.T, np.arange(3)
        file["channel"].make_scale("channel")
        file["named"].dims[1].attach_scale(file["channel"])
    raw = {"shape": [400_000, 3], "dtype": ">f4", "axes": "sc"}
    for given in (
        {"file": "rows.npy"},
        {"file": "fortran.npy"},
        {"file": "columns.npy", "axes": "sc"},
        {"file": "fortran_columns.npy", "axes": "sc"},
        {"file": "frames.bin", **raw},
        {"file": {"file": "frames.bin", **raw}},
        {"file": "arrays.h5", "dataset": "/rows"},
        {"file": "arrays.h5", "dataset": "/named"},
    ):
        result = cpu_job.run({"input.file": None, "input": given | {"rate": 1}}, "--threads", 1)
        np.testing.assert_array_equal(result["signals/0/samples"], samples, err_msg=str(given))


def test_times_may_be_a_table_with_a_unit(cpu_job):
    write_wav("in.wav", tones([100], 8000, 8000), 8000)
    Path("times.csv").write_bytes(b"\xef\xbb\xbfevent;Time (ms)\r\nb;501,25\r\na;100,5\r\n")
    actual = cpu_job.run({"resample.times.file": "times.csv"})["signals/0/samples"]
    np.testing.assert_allclose(actual, tones([100], 8000, np.array([4010, 804])), atol=1e-6)


def test_a_disk_that_fills_leaves_no_audio(cpu_job):
    write_wav("in.wav", noise(2, 100_000), 44100)
    for name in ("out.wav", "out.flac"):
        job = cpu_job.but({"output.audio": name, "output.arrays": []})
        job.call()
        room = os.path.getsize(name) - 1
        os.remove(name)
        os.remove("job.h5")

        def limit(room=room):
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

        assert "too large" in job.call(status=1, preexec_fn=limit).stderr
        assert sorted(os.listdir()) == ["in.wav", "job.toml"]


@pytest.fixture
def batch(backend):
    """Of mixed rates and shapes. Files 1, 4 and 5 fail, each in its own way."""
    write_wav("in/a/take1.wav", noise(2, 30000, 1), 44100, "pcm16")
    Path("in/a/take2.wav").write_text("not audio")
    write_wav("in/a/take10.wav", noise(1, 700, 2), 8000, "pcm24")
    write_wav("in/b/take1.wav", noise(3, 9000, 3), 47999)
    write_wav("in/b/take2.wav", 5 * noise(1, 9000, 4), 44100)
    write_wav("in/b/take3.wav", [0, np.nan, 0], 44100)
    write_wav("in/b/take4.wav", [], 44100)
    return Job("kiln-resample", backend, {"input.files": ["in/*/*.wav"], "resample.rate": 16000})


def test_a_batch_keeps_the_good_files_and_reports_the_rest(batch):
    job = batch.but({"output.audio": "out", "output.sample_format": "pcm24", "output.gain_db": 3})
    assert "take2.wav" in job.call("--check").stdout
    assert "not recognised" in job.call(status=3).stdout
    result = load("job.h5")
    assert not [name for name in result if name.startswith("signals")]
    names = [
        str(Path(path.decode()).relative_to(Path.cwd() / "in")) for path in result["files/path"]
    ]
    assert names[:3] == ["a/take1.wav", "a/take2.wav", "a/take10.wav"]
    good = [index for index, status in enumerate(result["files/status"]) if status == b"ok"]
    assert good == [0, 2, 3, 6]
    assert list(result["failures/item"]) == [1, 4, 5]
    assert list(np.isnan(result["files/peak"]).nonzero()[0]) == [1, 5]
    written = {str(path.relative_to("out")) for path in Path("out").rglob("*") if path.is_file()}
    assert written == {names[index] for index in good}
    for index in good[:3]:
        changes = {"input.files": None, "input.file": f"in/{names[index]}", "output.gain_db": 3}
        alone = batch.run(changes)["signals/0/samples"]
        np.testing.assert_allclose(read_wav(f"out/{names[index]}")[1], alone, atol=2**-22, rtol=0)
        assert result["files/peak"][index] == np.abs(alone).max()


def test_shards_of_a_batch_write_the_same_audio(batch):
    job = batch.but({"output.audio": "out", "output.format": "flac", "output.arrays": ["samples"]})
    job.call("-o", "whole.h5", status=3)
    shutil.move("out", "expected")
    for index in range(2):
        job.call("--shard", f"{index}/2", status=3)
    call("kiln", "merge", "job.0-of-2.h5", "job.1-of-2.h5", "-o", "merged.h5", status=3)
    assert_same_arrays("merged.h5", "whole.h5")
    expected = list(Path("expected").rglob("*.flac"))
    assert len(expected) >= 4
    for path in expected:
        assert Path("out", *path.parts[1:]).read_bytes() == path.read_bytes()


@pytest.mark.parametrize("engine", ["netcdf4", "h5netcdf"])
def test_results_open_in_xarray(engine):
    pytest.importorskip({"netcdf4": "netCDF4"}.get(engine, engine))
    xarray = pytest.importorskip("xarray")
    for index, length in enumerate([500, 0, 700]):
        write_wav(f"take{index}.wav", noise(index + 1, length), 8000)
    Job("kiln-resample", "cpu", {"input.files": ["take*.wav"]}).call()
    with xarray.open_datatree("job.h5", engine=engine) as tree:
        samples = tree["signals/2/samples"]
        assert samples.dims == ("channel", "sample")
        assert samples.attrs["rate"] == 8000
        np.testing.assert_array_equal(samples, noise(3, 700))
        assert tree["signals/1/samples"].shape == (2, 0)
        assert list(tree["files/status"].values) == ["ok"] * 3


@pytest.mark.parametrize(
    ("name", "kind"),
    [("a.wav", "pcm24"), ("a.wav", None), ("a.rf64", None), ("a.aiff", None), ("a.flac", "pcm16")],
)
def test_audio_resumes_to_the_same_bytes(backend, name, kind):
    seconds = 1500 if backend == "cuda" else 150
    settings = {"input.tones": [440], "input.duration": seconds, "input.rate": 44100}
    audio = {"output.audio": name, "output.sample_format": kind, "output.arrays": []}
    job = Job("kiln-resample", backend, settings).but(audio | {"resample.rate": 48000})
    job.call()
    expected = Path(name).read_bytes()
    os.remove(name)
    os.remove("job.h5")
    for sent in (signal.SIGTERM, signal.SIGKILL):
        stamp = checkpoint_stamp("job.h5")
        process = subprocess.Popen(job.command("--checkpoint-every", 0.001, "--threads", 1))
        wait_for(lambda stamp=stamp: checkpoint_stamp("job.h5") != stamp, process)
        process.send_signal(sent)
        assert process.wait() in (75, -signal.SIGKILL)
        assert not Path(name).exists()
    assert "with 0.0% done" not in job.call().stderr
    assert Path(name).read_bytes() == expected


def test_the_built_in_tones_are_exact(cpu_job):
    changes = {"input.tones": [997, 0.1], "input.duration": 7.5, "input.rate": 48000}
    result = cpu_job.run(changes | {"input.file": None, "resample.precision": "float64"})
    error = result["signals/0/samples"] - 0.5 * tones([997, 0.1], 48000, 360000, phase=0)
    assert decibels(np.abs(error).max()) < -280
