"""kiln-snake on one large image, on batches, on many objects, and beside scikit-image."""

import functools
import os
import subprocess
from collections.abc import Callable
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from benchmarks.timing import Bench, Table, seconds_for

Mask = NDArray[np.bool_]
STACK = 'input.file = "images.npy"\n'


def star(height: int, width: int) -> Mask:
    x = np.linspace(-0.5, 0.5, width, dtype=np.float32)
    y = np.linspace(-0.5, 0.5, height, dtype=np.float32)[:, None]
    return np.asarray(np.hypot(x, y) < 0.28 + 0.12 * np.cos(5 * np.arctan2(y, x)))


def discs(side: int, pitch: int) -> Mask:
    offsets = np.arange(side, dtype=np.float32) % pitch - pitch / 2
    return np.asarray(np.hypot(offsets, offsets[:, None]) < 0.3 * pitch)


def noisy(mask: Mask, contrast: float, seed: int = 0) -> NDArray[np.uint16]:
    """`contrast` is in standard deviations of the noise."""
    values = np.random.default_rng(seed).standard_normal(mask.shape, np.float32)
    values += np.float32(contrast) * mask
    return np.asarray(500 * values + 10_000, np.uint16)


def iou(found: Mask, truth: Mask) -> float:
    return float(np.count_nonzero(found & truth) / np.count_nonzero(found | truth))


def kiln_iou(bench: Bench, config: str, truth: Mask) -> str:
    subprocess.check_output(bench.command("kiln-snake", config))
    with h5py.File("bench.h5") as result:
        score = iou(result["labels/0/label"][:] > 0, truth)
    os.remove("bench.h5")
    return f"{score:.4f}"


def one_image(bench: Bench) -> Table:
    yield ["Image", "Pixels to polygons, ms", "Whole command, s", "IoU"]
    for name, truth, contrast, extra in [
        ("star", star(1024, 1024), 0.5, ""),
        ("star", star(3701, 5003), 0.5, ""),
        ("star", star(12288, 12288), 0.5, ""),
        ("1,024 discs", discs(4096, 128), 1, 'snake.objects = "all"'),
    ]:
        np.save("images.npy", noisy(truth, contrast))
        timing = bench.time("kiln-snake", STACK + extra)
        yield [
            f"{truth.shape[1]} x {truth.shape[0]}, {name}",
            f"{1000 * timing.compute:.1f}",
            f"{timing.wall:.2f}",
            kiln_iou(bench, STACK + extra, truth),
        ]


def batches(bench: Bench) -> Table:
    yield ["Batch of 512 x 512", "Engine, images/s", "Whole command, s", "Whole command, images/s"]
    truth = star(512, 512)
    frames = [noisy(truth, 0.5 + seed / 50, seed) for seed in range(50)]
    for seed, frame in enumerate(frames):
        Image.fromarray(frame).save(f"{seed}.png", compress_level=1)
    for count in (1000, 2000) if bench.backend == "cuda" else (200,):
        np.save("images.npy", np.stack([frames[i % 50] for i in range(count)]))
        for i in range(50, count):
            if not os.path.exists(f"{i}.png"):
                os.link(f"{i % 50}.png", f"{i}.png")
        for name, config in [("in one .npy", STACK), ("PNG files", 'input.files = ["*.png"]')]:
            timing = bench.time("kiln-snake", config)
            rates = [f"{count / seconds:,.0f}" for seconds in (timing.compute, timing.wall)]
            yield [f"{count:,} {name}", rates[0], f"{timing.wall:.2f}", rates[1]]


def chan_vese(image: NDArray[Any]) -> Mask:
    """With the settings of scikit-image's own example."""
    from skimage.segmentation import checkerboard_level_set, morphological_chan_vese

    segment: Callable[..., NDArray[Any]] = morphological_chan_vese
    start = checkerboard_level_set(image.shape, 6)
    return segment(image.astype(np.float32), 35, init_level_set=start, smoothing=3) > 0


def peer(bench: Bench) -> Table:
    yield ["Image", "Kiln's whole command, s", "IoU", "scikit-image, s", "IoU", "Ratio"]
    if not bench.has("skimage"):
        return
    for side, contrast in [(512, 2), (1024, 2), (1024, 0.5)]:
        truth = star(side, side)
        image = noisy(truth, contrast)
        np.save("images.npy", image)
        ours = bench.time("kiln-snake", STACK).wall
        found = chan_vese(image)
        theirs = bench.median(functools.partial(seconds_for, functools.partial(chan_vese, image)))
        yield [
            f"{side} x {side}, contrast {contrast} sigma",
            f"{ours:.3f}",
            kiln_iou(bench, STACK, truth),
            f"{theirs:.2f}",
            f"{max(iou(found, truth), iou(~found, truth)):.4f}",
            f"{theirs / ours:.0f}",
        ]


SUITES = {"snake": one_image, "snake-batch": batches, "snake-peer": peer}
