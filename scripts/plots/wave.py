"""Shot gathers, and vertical slices of snapshots, gradients and images."""

from typing import Any

import h5py
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

PANELS = 3
MOST_PIXELS = 2000
MOST_WIGGLES = 12


def spread(count: int) -> list[int]:
    return sorted({round(i) for i in np.linspace(0, count - 1, PANELS)})


def show(
    axes: Axes,
    values: NDArray[Any],
    across: NDArray[Any],
    down: NDArray[Any],
    colours: str,
    label: str = "pressure (Pa)",
) -> None:
    """The strongest arrivals are clipped, or nothing else would be seen."""
    sizes = np.abs(values[np.isfinite(values)])
    limit = max(np.percentile(sizes, 98), 1e-3 * sizes.max()) if sizes.any() else 1
    mesh = axes.pcolormesh(
        across, down, values, cmap=colours, vmin=-limit, vmax=limit, rasterized=True
    )
    axes.invert_yaxis()
    axes.ticklabel_format(useOffset=False, scilimits=(-3, 8))
    axes.locator_params("x", nbins=5)
    axes.figure.colorbar(mesh, ax=axes, label=label, shrink=0.8, format="%.1e")


def draw_gather(axes: Axes, result: h5py.File, shot: int) -> None:
    _, receivers, samples = result["traces"].shape
    rows, columns = (slice(None, None, -(-size // MOST_PIXELS)) for size in (receivers, samples))
    traces, time = result["traces"][shot, rows, columns], result["time"][columns]
    axes.set_title(f"shot {shot}")
    if receivers <= MOST_WIGGLES:
        axes.plot(time, traces.T, linewidth=1, label=[f"receiver {i}" for i in range(receivers)])
        axes.set(xlabel="time (s)", ylabel="pressure (Pa)")
        axes.legend(fontsize="small")
        return
    positions = result["receiver_position"][shot, rows]
    along = np.ptp(positions, axis=0).argmax()
    in_line = np.all(np.diff(positions[:, along]) > 0)
    show(
        axes, traces.T, positions[:, along] if in_line else np.arange(receivers)[rows], time, "gray"
    )
    axes.set(xlabel=f"receiver {'xyz'[along]} (m)" if in_line else "receiver", ylabel="time (s)")


def draw_snapshot(axes: Axes, result: h5py.File, shot: int, snapshot: int) -> None:
    group = result["snapshots"]
    row = np.abs(group["y"][:] - result["source_position"][shot, :, 1].mean()).argmin()
    show(axes, group["pressure"][shot, snapshot, :, row], group["x"][:], group["z"][:], "RdBu_r")
    title = f"shot {shot} at {group['snapshot'][snapshot]:.4g} s, y = {group['y'][row]:g} m"
    axes.set(title=title, xlabel="x (m)", ylabel="z (m)", aspect="equal")


def draw_volume(result: h5py.File, name: str) -> Figure:
    """Along the longer horizontal axis, through the middle of the sources."""
    along, across = ("x", "y") if len(result["x"]) >= len(result["y"]) else ("y", "x")
    middle = result["source_position"][..., "xy".index(across)].mean()
    row = np.abs(result[across][:] - middle).argmin()
    values = result[name][:, row] if across == "y" else result[name][:, :, row]
    height = np.clip(9 * np.ptp(result["z"]) / (np.ptp(result[along]) or 1) + 1, 3.5, 8)
    figure = Figure(figsize=(11, height), layout="constrained")
    axes = figure.add_subplot()
    colours, label = ("RdBu_r", "∂J/∂c") if name == "gradient" else ("gray", "")
    show(axes, values, result[along][:], result["z"][:], colours, label)
    title = f"{name} at {across} = {result[across][row]:g} m"
    axes.set(title=title, xlabel=f"{along} (m)", ylabel="z (m)")
    return figure


def draw(result: h5py.File, items: list[int] | None) -> Figure:
    for name in ("image", "gradient", "correlation", "illumination"):
        if name in result and not items:
            return draw_volume(result, name)
    count = len(result["shot"])
    shots = items or spread(count)
    if not all(0 <= shot < count for shot in shots):
        raise ValueError(f"its shots are numbered from 0 to {count - 1}")
    gathers = shots if "traces" in result and len(result["receiver"]) else []
    snapshots = spread(len(result["snapshots/snapshot"])) if "snapshots" in result else []
    if not gathers and not snapshots:
        raise ValueError("it holds neither traces nor snapshots")

    # Gathers side by side, and then a column of snapshots.
    columns = len(gathers) + bool(snapshots)
    figure = Figure(figsize=(5.5 * columns, 7), layout="constrained")
    cells = figure.add_gridspec(max(len(snapshots), 1), columns)
    for column, shot in enumerate(gathers):
        draw_gather(figure.add_subplot(cells[:, column]), result, shot)
    for row, snapshot in enumerate(snapshots):
        draw_snapshot(figure.add_subplot(cells[row, -1]), result, shots[0], snapshot)
    return figure
