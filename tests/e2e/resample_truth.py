"""Exact signals, and audio files made and read without libsndfile."""

import struct
import warnings
from fractions import Fraction
from pathlib import Path

import numpy as np
from scipy.io import wavfile

LIMITS = {"high": (-120, -125), "very-high": (-175, -180)}
# The sharp filter reaches 140 samples of the lower rate each way.
EDGE = 200


def decibels(ratio):
    return 20 * np.log10(np.maximum(ratio, 1e-300))


def rms(values):
    return np.sqrt(np.mean(np.square(values, dtype=np.float64), axis=-1))


def exact(number):
    return number if isinstance(number, Fraction) else Fraction(str(number))


def cycles(frequency, rate, samples):
    """The fractional part of frequency * samples / rate, to 1e-16 however late the samples."""
    step, total = exact(frequency) / exact(rate) % 1, 0.0
    # The product of a 16-bit piece of the step and a sample number is exact.
    for piece in range(1, 7):
        head = Fraction(int(step * 2 ** (16 * piece)), 2 ** (16 * piece))
        total, step = (total + float(head) * samples % 1) % 1, step - head
    return total


def tones(frequencies, rate, samples, shift=0.0, phase=0.4):
    """Unit sines, one a row, at times samples / rate + shift."""
    samples = np.arange(samples) if np.isscalar(samples) else samples
    turns = [cycles(f, rate, samples) + float(f) * shift for f in frequencies]
    return np.sin(2 * np.pi * np.array(turns) + phase)


def resample(job, signal, changes=None, *extra):
    np.save("signal.npy", signal)
    return job.run(changes, *extra)["signals/0/samples"]


def write_wav(path, samples, rate, kind="float32", extensible=False, mask=0):
    """`samples` is [channel, sample], at a full scale of 1."""
    frames = np.atleast_2d(samples).T
    channels, bits = frames.shape[1], int(kind[-2:])
    if kind.startswith("float"):
        code, data = 3, frames.astype(kind).tobytes()
    else:
        levels = np.ascontiguousarray(np.rint(frames * 2 ** (bits - 1)), dtype="<i4")
        code, data = 1, levels.reshape(-1, 1).view(np.uint8)[:, : bits // 8].tobytes()
    size = channels * bits // 8
    form = struct.pack(
        "<HHIIHH", 0xFFFE if extensible else code, channels, rate, rate * size, size, bits
    )
    if extensible:
        form += struct.pack("<HHIH", 22, bits, mask, code)
        form += bytes.fromhex("000000001000800000aa00389b71")
    chunks = b"WAVEfmt " + struct.pack("<I", len(form)) + form
    chunks += b"data" + struct.pack("<I", len(data)) + data + bytes(len(data) % 2)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(b"RIFF" + struct.pack("<I", len(chunks)) + chunks)


def read_wav(path):
    """The rate, and [channel, sample] at a full scale of 1."""
    with warnings.catch_warnings(action="ignore", category=wavfile.WavFileWarning):
        rate, frames = wavfile.read(path)
    scale = -float(np.iinfo(frames.dtype).min) if frames.dtype.kind == "i" else 1
    return rate, np.atleast_2d(frames.T) / scale
