"""Label images, with each object's polygon drawn on them."""

from pathlib import Path

import h5py
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

PANELS = 6
COLUMNS = 3
MOST_PIXELS = 1000
MOST_NUMBERED = 60


def draw_image(axes: Axes, result: h5py.File, image: int) -> None:
    images, objects = result["images"], result["objects"]
    name = Path(images["path"].asstr()[image]).name
    if images["status"].asstr()[image] != "ok":
        axes.set_title(f"{image}: {name} was not read", parse_math=False)
        axes.set_axis_off()
        return
    width, height = images["width"][image], images["height"][image]
    if f"labels/{image}" in result:
        step = -(-max(width, height) // MOST_PIXELS)
        labels = result[f"labels/{image}/label"][::step, ::step].astype(int)
        colours = np.ma.masked_where(labels == 0, (labels - 1) % 12)
        extent = (0, width, height, 0)
        axes.imshow(colours, cmap="Set3", vmin=0, vmax=11, extent=extent, interpolation="nearest")
    rows = np.flatnonzero(objects["image"][:] == image)
    for row in rows:
        first, count = objects["first_vertex"][row], objects["vertex_count"][row]
        x, y = result["contours/vertices"][first : first + count].T
        axes.fill(x, y, fill=False, edgecolor="tab:blue" if objects["parent"][row] else "tab:red")
        if 1 < len(rows) <= MOST_NUMBERED:
            top = y.argmin()
            axes.text(x[top], y[top], objects["label"][row], ha="center", va="bottom", size="small")
    axes.set_title(f"{image}: {name}, {len(rows) or 'none'} found", parse_math=False)
    axes.set(xlim=(0, width), ylim=(height, 0), aspect="equal", xlabel="x", ylabel="y")


def draw(result: h5py.File, items: list[int] | None) -> Figure:
    count = len(result["images/image"])
    images = items or sorted({round(i) for i in np.linspace(0, count - 1, PANELS)})
    if not all(0 <= image < count for image in images):
        raise ValueError(f"its images are numbered from 0 to {count - 1}")
    columns = min(len(images), COLUMNS)
    rows = -(-len(images) // columns)
    figure = Figure(figsize=(6 * columns, 5 * rows), layout="constrained")
    for panel, image in enumerate(images):
        draw_image(figure.add_subplot(rows, columns, panel + 1), result, image)
    return figure
