"""Traces and histograms of chains, or the distributions of play sessions."""

from collections.abc import Callable, Iterator
from functools import partial

import h5py
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

Panel = Callable[[Axes], None]

TRACED_VALUES = 3
TRACED_CHAINS = 4
MOST_DRAWS = 2000
MOST_ROWS = 30
COLUMNS = 3


def draw_session_field(result: h5py.File, field: str, axes: Axes) -> None:
    values, counts = (result[f"distribution/{field}/{part}"][()] for part in ("value", "counts"))
    shares = counts / counts.sum()
    low, high = values[np.searchsorted(np.cumsum(shares), [1e-4, 1 - 1e-4])]
    width = (high - low) / 100 or 1
    if (values == np.round(values)).all():
        width = np.ceil(width)
    edges = np.arange(low - width / 2, high + width, width)
    axes.stairs(np.histogram(values, edges, weights=shares)[0], edges, fill=True)
    axes.set(xlabel=field, ylabel="share of sessions")


def draw_trace(result: h5py.File, label: str, chains: list[int], axes: Axes) -> None:
    name, _, index = label.rstrip("]").partition("[")
    draws = result["posterior"][name]
    stride = -(-draws.shape[1] // MOST_DRAWS)
    element = [int(place) for place in index.split(",") if place]
    for chain in chains:
        if not 0 <= chain < len(draws):
            raise ValueError(f"chain {chain} is not stored")
        values = draws[(chain, slice(None, None, stride), *element)]
        axes.plot(stride * np.arange(len(values)), values, linewidth=0.5, alpha=0.8)
    axes.set(xlabel="draw", ylabel=label)


def draw_histogram(histogram: h5py.Group, axes: Axes) -> None:
    names = histogram["variable"].asstr()[()]
    shares = histogram["counts"][()] / (histogram["counts"][()].sum() + histogram["outside"][()])
    edges = [histogram[f"edges_{axis}"][()] for axis in range(len(names))]
    density = shares / np.prod([own[1] - own[0] for own in edges])
    if len(names) == 1:
        axes.stairs(density, edges[0], fill=True)
        axes.set(xlabel=names[0], ylabel="density")
        return
    mesh = axes.pcolormesh(*edges, density.T, norm=PowerNorm(0.5), cmap="magma", rasterized=True)
    axes.figure.colorbar(mesh, ax=axes, label="density")
    axes.set(xlabel=names[0], ylabel=names[1])


def draw_intervals(summary: h5py.Group, axes: Axes) -> None:
    names = summary["name"].asstr()[:MOST_ROWS]
    low, middle, high = (summary[level][:MOST_ROWS] for level in ("q05", "q50", "q95"))
    axes.errorbar(middle, names, xerr=[middle - low, high - middle], fmt="o", markersize=3)
    axes.invert_yaxis()
    axes.tick_params(axis="y", labelsize=7)
    axes.set(xlabel="median, and 5% to 95%")


def panels(result: h5py.File, chains: list[int] | None) -> Iterator[Panel]:
    if "distribution" in result:
        for field in ("net", "max_drawdown", "min_net", "hits", "longest_miss", "longest_hit"):
            yield partial(draw_session_field, result, field)
        return
    if "posterior" in result:
        shown = chains or list(range(min(TRACED_CHAINS, len(result["posterior/chain"]))))
        for label in result["summary/name"].asstr()[:TRACED_VALUES]:
            yield partial(draw_trace, result, label, shown)
    for histogram in result.get("histogram", {}).values():
        yield partial(draw_histogram, histogram)
    yield partial(draw_intervals, result["summary"])


def draw(result: h5py.File, chains: list[int] | None) -> Figure:
    wanted = list(panels(result, chains))
    columns = 2 if len(wanted) == 4 else min(COLUMNS, len(wanted))
    rows = -(-len(wanted) // columns)
    figure = Figure(figsize=(3.6 * columns, 2.7 * rows), layout="constrained")
    for place, panel in enumerate(wanted):
        panel(figure.add_subplot(rows, columns, place + 1))
    return figure
