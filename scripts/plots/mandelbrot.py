"""Frames, each from its colours or else from its counts."""

from decimal import Decimal

import h5py
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

PANELS = 6
COLUMNS = 3
MOST_PIXELS = 2000


def draw_frame(axes: Axes, result: h5py.File, array: str, frame: int) -> None:
    height, width = result[array].shape[1:3]
    step = -(-max(height, width) // MOST_PIXELS)
    values = result[array][frame, ::step, ::step]
    extent = (-width / height, width / height, -1, 1)
    if array == "rgb":
        axes.imshow(values, extent=extent)
    elif (values > 0).any():
        counts = np.ma.masked_where(~(values > 0), values)
        image = axes.imshow(counts, extent=extent, norm=LogNorm())
        axes.figure.colorbar(image, ax=axes, label="escape count", shrink=0.6)
    half_height = Decimal(result["half_height"][frame].decode())
    axes.set(
        title=f"frame {frame}, half-height {half_height:.3g}",
        xlabel="Re (c - centre) / half-height",
        ylabel="Im (c - centre) / half-height",
        facecolor="black",
    )


def draw(result: h5py.File, items: list[int] | None) -> Figure:
    count = len(result["frame"])
    frames = items or sorted({round(i) for i in np.linspace(0, count - 1, PANELS)})
    if not all(0 <= frame < count for frame in frames):
        raise ValueError(f"its frames are numbered from 0 to {count - 1}")
    array = next((name for name in ("rgb", "smooth", "iterations") if name in result), None)
    if array is None:
        raise ValueError('it holds no picture; add "rgb" to output.arrays')

    columns = min(len(frames), COLUMNS)
    rows = -(-len(frames) // columns)
    aspect = np.clip(len(result["y"]) / len(result["x"]), 0.25, 1.5)
    width = 10 if columns == 1 else 6
    figure = Figure(figsize=(width * columns, (width * aspect + 0.5) * rows), layout="constrained")
    for number, frame in enumerate(frames, 1):
        draw_frame(figure.add_subplot(rows, columns, number), result, array, frame)
    return figure
