"""kiln-resample: the engine's rate, and the time of whole commands."""

import glob
import os
import shutil
import subprocess
import tomllib
import wave
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.timing import Bench, Table, seconds_for

# Channels, the two rates, and other keys of [resample].
Case = tuple[int, int, int, str]
VERY_HIGH = 'quality = "very-high"'
PAIRS = [(44100, 48000), (48000, 16000), (44100, 44101)]


def engine_rate(bench: Bench, case: Case, seconds: int) -> float:
    """Output samples a second."""
    channels, old, new, keys = case
    config = f"""
        input = {{ tones = {[1000] * channels}, duration = {seconds}, rate = {old} }}
        output.arrays = []
        [resample]
        rate = {new}
        {keys}"""
    threads = ("--threads", "1") if bench.backend == "cpu" else ()
    return channels * seconds * new / bench.time("kiln-resample", config, *threads).compute


def soxr_rate(bench: Bench, case: Case, seconds: int) -> float:
    """In blocks that stay in the cache, which suits it best, and a channel at a time."""
    import soxr

    _, old, new, keys = case
    kind, quality = (np.float64, "VHQ") if keys else (np.float32, "HQ")
    block = np.sin(np.arange(old // 4)).astype(kind)
    stream = soxr.ResampleStream(old, new, 1, kind, quality)

    def convert() -> None:
        for _ in range(4 * seconds):
            stream.resample_chunk(block)

    return seconds * new / bench.median(lambda: seconds_for(convert))


def engines(bench: Bench) -> Table:
    gpu = bench.backend == "cuda"
    usual = 64 if gpu else 2
    cases: list[Case] = [(usual, *pair, "") for pair in PAIRS]
    cases += [(1, 44100, 48000, ""), (1, 44100, 44101, ""), (usual, 48000, 44100, "")]
    cases += [(usual, 44100, 16000, ""), (usual, 192000, 8000, ""), (usual, 8000, 48000, "")]
    cases += [(usual, 96000, 48000, "")]
    cases += [(usual, *pair, VERY_HIGH) for pair in PAIRS]
    yield ["Conversion", "Channels", "Kiln, G samples/s", "soxr on one core"]
    for case in cases:
        channels, old, new, keys = case
        seconds = (3840 if gpu else 240) // channels
        peer = f"{soxr_rate(bench, case, 120) / 1e9:.3g}" if bench.has("soxr") else ""
        name = f"{old} → {new}" + (", very-high" if keys else "")
        yield [name, str(channels), f"{engine_rate(bench, case, seconds) / 1e9:.3g}", peer]


def long_sinc(bench: Bench) -> Table:
    outputs = 40000 if bench.backend == "cuda" else 200
    yield ["Half-width", "Precision", "G taps/s"]
    for half_width in (1 << 16, 1 << 24):
        np.save("times.npy", half_width + 0.37 + np.arange(outputs * 4 * 65536 // half_width))
        taps = 2 * half_width * len(np.load("times.npy"))
        for precision in ("float32", "float64"):
            config = f"""
                input = {{ tones = [0.1], duration = {2 * half_width + 4 * outputs}, rate = 1 }}
                [resample]
                times = "times.npy"
                kernel = "sinc"
                half_width = {half_width}
                precision = "{precision}"
                """
            rate = taps / bench.time("kiln-resample", config).compute
            yield [str(half_width), precision, f"{rate / 1e9:.3g}"]


def write_takes(count: int, seconds: int, rates: Sequence[int] = (44100,)) -> list[Path]:
    """16-bit stereo noise, at each rate in turn."""
    second = np.random.default_rng(0).integers(-8000, 8000, (max(rates), 2), np.int16)
    shutil.rmtree("in", ignore_errors=True)
    os.mkdir("in")
    paths = [Path(f"in/{index}.wav") for index in range(count)]
    for index, path in enumerate(paths):
        rate = rates[index % len(rates)]
        with wave.open(str(path), "wb") as file:
            file.setparams((2, 2, rate, rate * seconds, "NONE", ""))
            for _ in range(seconds):
                file.writeframesraw(second[:rate].data)
    return paths


def with_sox(path: Path) -> None:
    subprocess.check_call(["sox", path, Path("out", path.name), "rate", "-h", "48000"])


def with_soxr(path: Path) -> None:
    import soundfile
    import soxr

    stream = soxr.ResampleStream(44100, 48000, 2, np.int16, "HQ")
    with soundfile.SoundFile(Path("out", path.name), "w", 48000, 2, "PCM_16") as output:
        for block in soundfile.blocks(path, 1 << 16, dtype="int16"):
            output.write(stream.resample_chunk(block))
        output.write(stream.resample_chunk(block[:0], last=True))


def write_as_much(path: Path) -> None:
    size = path.stat().st_size * 48000 // 44100
    piece = memoryview(bytes(min(size, 1 << 22)))
    with open(Path("out", path.name), "wb", buffering=0) as file:
        for start in range(0, size, len(piece)):
            file.write(piece[: size - start])
        os.fsync(file.fileno())


def commands(bench: Bench) -> Table:
    """To 48 kHz, as dithered 16-bit WAV. Only Kiln waits until its files are on the disk.

    The peers run once, since they take long.
    """
    cores = len(os.sched_getaffinity(0))
    peers: dict[str, Callable[[Path], None]] = {}
    if bench.has("soxr") and bench.has("soundfile"):
        peers["soxr"] = with_soxr
    if bench.with_peers and shutil.which("sox"):
        peers["sox"] = with_sox

    def time(convert: Callable[[], object]) -> float:
        shutil.rmtree("out", ignore_errors=True)
        Path("bench.h5").unlink(missing_ok=True)
        os.mkdir("out")
        os.sync()
        return seconds_for(convert)

    def peer_seconds(convert: Callable[[Path], None], paths: list[Path]) -> float:
        with ThreadPoolExecutor(cores) as pool:
            return time(lambda: list(pool.map(convert, paths)))

    def kiln_seconds(backend: str) -> float:
        config = """
            input.files = ["in/*.wav"]
            resample.rate = 48000
            output = { audio = "out", sample_format = "pcm16" }"""
        command = replace(bench, backend=backend).command("kiln-resample", config)
        return bench.median(lambda: time(lambda: subprocess.check_output(command)))

    yield ["Input", "Program", "Seconds"]
    for name, count, seconds in (("1,000 files of 3 s", 1000, 3), ("One file of 1 h", 1, 3600)):
        paths = write_takes(count, seconds)
        for backend in dict.fromkeys([bench.backend, "cpu"]):
            yield [name, f"Kiln, {backend}", f"{kiln_seconds(backend):.2f}"]
        yield [
            name,
            "Only writing and syncing as much",
            f"{peer_seconds(write_as_much, paths):.2f}",
        ]
        for peer, convert in peers.items():
            how = f", {cores} at once" if count > 1 else ""
            yield [name, peer + how, f"{peer_seconds(convert, paths):.2f}"]


def save_noise(name: str, shape: tuple[int, ...], kind: str = "f4") -> None:
    noise = np.random.default_rng(0).integers(-8000, 8000, 1 << 20).astype(kind)
    np.save(name, np.resize(noise, shape))


def wide_cases() -> Iterator[tuple[str, str]]:
    """Each case's name and config, once its input is written."""
    folder, take = 'input.files = ["in/*.wav"]\n', 'input.file = "in/0.wav"\n'
    to_48k = "resample.rate = 48000\n"

    def array(rate: int, new: float, axes: str = "cs") -> str:
        return (
            f'input = {{ file = "x.npy", rate = {rate}, axes = "{axes}" }}\nresample.rate = {new}'
        )

    write_takes(1, 1)
    yield "One file of 1 s", take + to_48k
    write_takes(700, 2)
    yield "700 files of 2 s", folder + to_48k
    yield "The same, to FLAC", folder + to_48k + 'output = { audio = "out", format = "flac" }'
    write_takes(700, 1, [8000, 11025, 16000, 22050, 24000, 32000, 37800, 44100, 88200, 96000])
    yield "700 files of ten rates", folder + to_48k + 'output.audio = "out"'
    write_takes(10000, 1, [4000])
    yield "10,000 files of 4,000 samples", folder + 'resample.rate = 3000\noutput.audio = "out"'
    write_takes(1, 600)
    yield "10 min, delayed", take + "resample.delay = 1e-6"
    yield "10 min, to FLAC", take + to_48k + 'output.audio = "out/take.flac"'
    os.replace("out/take.flac", "take.flac")
    yield "10 min, from FLAC", 'input.file = "take.flac"\nresample.rate = 16000'
    yield "10 min, jittered", take + "jitter = { sine_ps = 9, sine_hz = 50, gaussian_ps = 3 }"
    times = np.random.default_rng(0).uniform(0, 600, 5_000_000)
    for order, values in (("random", times), ("rising", np.sort(times))):
        np.save("times.npy", values)
        yield f"10 min, at 5 million {order} times", take + 'resample.times = "times.npy"'
    write_takes(1, 5)
    yield "5 s, by the unwindowed sinc", take + to_48k + 'resample.kernel = "sinc"'
    save_noise("x.npy", (600_000, 385), "i2")
    yield "385 interleaved channels, 12:1", array(30000, 2500, "sc")
    save_noise("x.npy", (20_000, 3001))
    yield "20,000 channels of 3,001 samples", array(500, 256)
    save_noise("x.npy", (3, 30_000_001))
    yield "1000:1", array(1_000_000, 999.7)
    save_noise("x.npy", (3, 30_001))
    yield "1:1000", array(50, 50021)
    tones = "input = { tones = [440, 997], duration = 36000, rate = 44100 }\n"
    yield "10 h of tones, not kept", tones + to_48k + "output.arrays = []"


def wide(bench: Bench) -> Table:
    """Whole commands, beside 0.5 s and 1.2 times the longest of computing, reading and writing."""
    disk_rate = 3e9
    yield ["Case", "Command, s", "Computing, s", "Allowance, s"]
    for name, config in wide_cases():
        shutil.rmtree("out", ignore_errors=True)
        os.mkdir("out")
        os.sync()
        timing = bench.time("kiln-resample", config, "--overwrite")
        inputs = tomllib.loads(config)["input"]
        pattern = inputs.get("files", [inputs.get("file", "nothing")])[0]
        read, written = (sum(map(os.path.getsize, glob.glob(p))) for p in (pattern, "out/*"))
        longest = max(timing.compute, read / disk_rate, (written + timing.output_bytes) / disk_rate)
        yield [name, *(f"{s:.2f}" for s in (timing.wall, timing.compute, 0.5 + 1.2 * longest))]


SUITES = {
    "resample-engines": engines,
    "resample-sinc": long_sinc,
    "resample-commands": commands,
    "resample-wide": wide,
}
