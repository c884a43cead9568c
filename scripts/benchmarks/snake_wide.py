"""Every feature of kiln-snake through the whole command, on small, large and awkward inputs."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image

from benchmarks.snake import discs, noisy, star
from benchmarks.timing import Bench, Table

ALL = 'snake.objects = "all"'
PICTURES = 'output = { overlay = "overlays", geojson = "objects.geojson" }'

# A name, the pattern of its input files, and further settings.
Cases = Iterator[tuple[str, str, str]]


def saved(images: NDArray[Any]) -> str:
    np.save("in.npy", images)
    return "in.npy"


def copies(image: NDArray[Any], count: int, suffix: str) -> str:
    Image.fromarray(image).save(f"0{suffix}", compress_level=1)
    for i in range(1, count):
        os.link(f"0{suffix}", f"{i}{suffix}")
    return f"*{suffix}"


def scenes(shrink: int) -> Cases:
    side = 4096 // shrink
    shape = star(side, 6000 // shrink)
    image = noisy(shape, 1)
    chance = np.random.default_rng(1)
    yield "a tiny star", saved(noisy(star(50, 70), 2)), ""
    yield "a star", saved(image), ""
    yield "a star, all objects", "in.npy", ALL
    yield "a star, overlay and GeoJSON", "in.npy", PICTURES
    yield "a noise-free star", saved(shape.astype(np.uint8)), ""
    yield "noise alone, all objects", saved(noisy(shape, 0)), ALL
    yield "large discs, all objects", saved(noisy(discs(side, 128), 1)), ALL
    yield "small discs, all objects", saved(noisy(discs(side, 40), 2)), ALL
    yield "large discs, one snake", saved(noisy(discs(side // 2, 128), 1)), ""
    speckle = chance.standard_exponential(shape.shape, np.float32) * (1 + shape) + 1e-9
    in_decibels = 'input.values = "db"\nsnake.noise = "gamma"'
    yield "speckle in decibels", saved(10 * np.log10(speckle, dtype=np.float32)), in_decibels
    photons = np.where(image % 16 == 0, np.float32(np.nan), speckle > 5)
    yield "sparse photons with gaps", saved(photons), 'snake.noise = "poisson"'
    strip = noisy(star(200, 65535 // shrink), 1)
    yield "a wide strip", saved(strip), ""
    yield "a tall strip, in Fortran order", saved(strip.T), ""


def formats(shrink: int) -> Cases:
    image = noisy(star(3000 // shrink, 4000 // shrink), 1)
    yield "16-bit PNG", copies(image, 1, ".png"), ""
    Image.fromarray(np.dstack([np.uint8(image >> 6)] * 3)).save("rgb.png", compress_level=1)
    yield "colour PNG", "rgb.png", ""
    yield "PGM", copies(image, 1, ".pgm"), ""
    tifffile.imwrite("in.tif", image, tile=(256, 256), compression="zlib")
    yield "tiled, deflated TIFF", "in.tif", ""
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("image", data=image, compression=1)
    yield "deflated HDF5", "in.h5", ""


def batches(shrink: int) -> Cases:
    frame = noisy(star(512, 512), 1)
    count = 2000 // shrink**2
    yield "PNG files", copies(frame, count, ".png"), ""
    yield "PNG files, overlays and GeoJSON", "*0.png", PICTURES
    yield "a stack of thumbnails", saved(np.stack([noisy(star(64, 64), 2)] * 5 * count)), ""
    cells = noisy(discs(512, 100), 2)
    yield "a stack of discs, all objects", saved(np.stack([cells] * (count // 10))), ALL
    tifffile.imwrite("in.tif", np.stack([noisy(star(1500, 2000), 1)] * (count // 20)))
    yield "a multi-page TIFF", "in.tif", ""


def ten_times(shrink: int) -> Cases:
    yield "TIFF files", copies(noisy(star(512, 512), 1), 10_000 // shrink**2, ".tif"), ""
    blocks = star(38, 39)
    tiles = [noisy(np.full((1024 // shrink,) * 2, inside), 0.5) for inside in (False, True)]
    yield "a mosaic", saved(np.block([[tiles[int(i)] for i in row] for row in blocks])), ""


def wide(bench: Bench) -> Table:
    yield ["Input", "Compute, s", "Whole command, s"]
    for cases in (scenes, batches, formats, ten_times):
        for name, files, settings in cases(1 if bench.backend == "cuda" else 4):
            config = f'input.files = ["{files}"]\n{settings}'
            timing = bench.time("kiln-snake", config, "--overwrite")
            yield [name, f"{timing.compute:.3f}", f"{timing.wall:.2f}"]
        for path in Path().glob("*.*"):
            path.unlink()


SUITES = {"snake-wide": wide}
