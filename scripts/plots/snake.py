"""Each object's polygon, over its image or, if that is gone, over its labels."""

import tomllib
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import tifffile
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image

PANELS = 6
COLUMNS = 3
MOST_PIXELS = 1000
MOST_NUMBERED = 60


def read_page(path: str, page: int, size: tuple[int, int], dataset: str | None) -> NDArray[Any]:
    """With any channels last. Raises if the file no longer holds an image of that size."""
    with open(path, "rb") as file:
        start = file.read(4)
    pixels: Any
    if start[:2] in (b"II", b"MM"):
        with tifffile.TiffFile(path) as tiff:
            stored = [each for each in tiff.pages if not each.aspage().subfiletype & 5][page]
            pixels = stored.asarray()
            if stored.axes.startswith("S"):
                pixels = np.moveaxis(pixels, 0, -1)
    elif start == b"\x93NUM":
        pixels = np.load(path, mmap_mode="r")
    elif h5py.is_hdf5(path):
        arrays = h5py.File(path, locking=False)
        names: list[str] = []
        arrays.visit(names.append)
        pixels = arrays[dataset or next(n for n in names if getattr(arrays[n], "ndim", 0) > 1)]
    else:
        Image.MAX_IMAGE_PIXELS = None
        picture = Image.open(path)
        pixels = np.asarray(picture.convert("RGB") if picture.mode == "P" else picture)
    if pixels.shape[1:3] == size:
        pixels = pixels[page]
    if pixels.shape[:2] != size:
        raise ValueError("its size has changed")
    return np.atleast_3d(pixels)


def shrunk_source(result: h5py.File, image: int, step: int) -> NDArray[np.float64] | None:
    """Means of `step` x `step` pixels, which show a faint object better than samples do."""
    images, settings = result["images"], tomllib.loads(result["config"].asstr()[()])["input"]
    size = images["height"][image], images["width"][image]
    try:
        path, page = images["path"].asstr()[image], images["page"][image]
        pixels = read_page(path, page, size, settings.get("dataset"))
    except (OSError, ValueError, LookupError, StopIteration):
        return None
    channels = pixels.shape[2]
    chosen = [0, 1, 2] if channels > 2 else [0]
    if "channel" in settings and channels > 1:
        chosen = [settings["channel"]]
    rows = []
    for y in range(0, size[0], step):
        strip = pixels[y : y + step, :, chosen].astype(float)
        strip[strip == settings.get("nodata", np.nan)] = np.nan
        valid = np.isfinite(strip)
        parts = np.stack([np.where(valid, strip, 0), valid]).sum((1, 3))
        total, count = np.add.reduceat(parts, np.arange(0, size[1], step), axis=1)
        rows.append(total / np.where(count > 0, count, np.nan))
    return np.array(rows) if np.isfinite(rows).any() else None


def draw_image(axes: Axes, result: h5py.File, image: int) -> None:
    images, objects = result["images"], result["objects"]
    name = Path(images["path"].asstr()[image]).name
    if images["status"].asstr()[image] != "ok":
        axes.set_title(f"{image}: {name} was not read", parse_math=False)
        axes.set_axis_off()
        return
    width, height = images["width"][image], images["height"][image]
    step, extent = -(-max(width, height) // MOST_PIXELS), (0, width, height, 0)
    if (source := shrunk_source(result, image, step)) is not None:
        black, white = np.nanpercentile(source, [0.5, 99.5])
        axes.imshow(source, cmap="gray", vmin=black, vmax=white, extent=extent)
    elif f"labels/{image}" in result:
        labels = result[f"labels/{image}/label"][::step, ::step].astype(int)
        colours = np.ma.masked_where(labels == 0, (labels - 1) % 12)
        axes.imshow(colours, cmap="Set3", vmin=0, vmax=11, extent=extent, interpolation="nearest")
    rows = np.flatnonzero(objects["image"][:] == image)
    for row in rows:
        first, count = objects["first_vertex"][row], objects["vertex_count"][row]
        x, y = result["contours/vertices"][first : first + count].T
        axes.fill(x, y, fill=False, edgecolor="tab:blue" if objects["parent"][row] else "tab:red")
        if 1 < len(rows) <= MOST_NUMBERED:
            top = y.argmin()
            label = objects["label"][row]
            axes.text(
                x[top], y[top], label, ha="center", va="bottom", size="small", color="orangered"
            )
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
