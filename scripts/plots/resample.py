"""The spectrum of each signal."""

import tomllib
from pathlib import Path

import h5py
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from scipy.signal import welch

PANELS = 3
MOST_CHANNELS = 4
MOST_SAMPLES = 1 << 18


def draw_spectrum(axes: Axes, samples: h5py.Dataset) -> None:
    """Averaged over a stretch from the middle, with a window whose side lobes are below -230 dB."""
    length = min(samples.shape[1], MOST_SAMPLES)
    first = (samples.shape[1] - length) // 2
    segment = min(max(length // 8, 256), length, 1 << 14)
    frequencies, powers = welch(
        samples[:MOST_CHANNELS, first : first + length].astype(np.float64),
        samples.attrs["rate"],
        ("kaiser", 30),
        nperseg=segment,
        noverlap=7 * segment // 8,
        detrend=False,
        scaling="spectrum",
    )
    levels = 10 * np.log10(np.maximum(2 * powers, 1e-26))
    for channel, level in enumerate(levels):
        axes.plot(frequencies, level, linewidth=0.7, label=f"channel {channel}")
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.set(xlabel="frequency (Hz)", ylabel="amplitude (dB re 1)")
    axes.set_ylim(np.percentile(levels, 2) - 5, levels.max() + 10)


def draw_points(axes: Axes, samples: h5py.Dataset) -> None:
    """Samples at listed times are not evenly spaced, so they have no spectrum."""
    for channel, values in enumerate(samples[:MOST_CHANNELS, :MOST_SAMPLES]):
        axes.plot(values, ".", markersize=2, label=f"channel {channel}")
    axes.set(xlabel="place in the list of times", ylabel="value")


def draw(result: h5py.File, items: list[int] | None) -> Figure:
    signals = result.get("signals", {})
    kept = sorted(int(index) for index in signals if signals[index]["samples"].size)
    if not kept:
        raise ValueError('it holds no samples; output.arrays = ["samples"] keeps them')
    if missing := set(items or []) - set(kept):
        raise ValueError(f"it holds no samples of file {min(missing)}")
    shown = items or kept[:PANELS]
    listed = "times" in tomllib.loads(result["config"][()].decode())["resample"]

    figure = Figure(figsize=(9, 1 + 3 * len(shown)), layout="constrained")
    for axes, index in zip(figure.subplots(len(shown), squeeze=False).flat, shown, strict=True):
        samples = signals[f"{index}/samples"]
        (draw_points if listed else draw_spectrum)(axes, samples)
        name = Path(result["files/path"][index].decode(errors="replace")).name
        axes.set_title(f"{name} at {samples.attrs['rate']:g} Hz", parse_math=False)
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small", loc="upper right")
    return figure
