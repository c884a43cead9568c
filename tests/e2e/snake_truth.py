"""Scenes whose objects are known, and a rasteriser that shares no code with kiln-snake's."""

import numpy as np
from harness import Job

NOISES = {
    "2": "gaussian",
    "1": "gaussian",
    "0.5": "gaussian",
    "0.25": "gaussian",
    "variance": "gaussian",
    "speckle": "gamma",
}


def centres(height, width=None):
    y, x = np.ogrid[:height, : width or height]
    return x + 0.5, y + 0.5


def disc(shape, x0, y0, radius):
    x, y = centres(*shape)
    return np.hypot(x - x0, y - y0) < radius


def box(shape, x0, y0, x1, y1):
    mask = np.zeros(shape, bool)
    mask[y0:y1, x0:x1] = True
    return mask


def radial(side, radius_at):
    x, y = (np.float32(axis / side - 0.5) for axis in centres(side))
    return np.hypot(x, y) < radius_at(np.arctan2(y, x))


def star(side):
    return radial(side, lambda angle: 0.28 + 0.12 * np.cos(5 * angle))


def noisy(mask, kind, seed=0):
    """`kind` is contrast over sigma, "variance" (sigma x 1.5) or "speckle" (mean x 2)."""
    chance = np.random.default_rng(seed)
    if kind == "speckle":
        values = chance.standard_exponential(mask.shape, np.float32) * 500 * (1 + mask)
    else:
        noise = 500 * chance.standard_normal(mask.shape, np.float32)
        values = 10_000 + (
            noise * (1 + 0.5 * mask) if kind == "variance" else noise + 500 * float(kind) * mask
        )
    return np.rint(values).astype(np.uint16)


def iou(found, truth):
    return np.count_nonzero(np.logical_and(found, truth)) / np.count_nonzero(
        np.logical_or(found, truth)
    )


def polygons(result):
    vertices = result["contours/vertices"].astype(np.int64)
    counts = result["objects/vertex_count"]
    return [
        vertices[i : i + n] for i, n in zip(result["objects/first_vertex"], counts, strict=True)
    ]


def rasterise(polygon, shape):
    """Counts, in integers, the edges at or left of each pixel's centre."""
    inside = np.zeros(shape, bool)
    twice_x = 2 * np.arange(shape[1]) + 1
    for a, b in zip(polygon, np.roll(polygon, -1, axis=0), strict=True):
        (x0, y0), (x1, y1) = sorted([tuple(a), tuple(b)], key=lambda point: point[1])
        twice_y = 2 * np.arange(y0, y1)[:, None] + 1
        inside[y0:y1] ^= (twice_x - 2 * x0) * (y1 - y0) >= (twice_y - 2 * y0) * (x1 - x0)
    return inside


def is_simple(polygon):
    def side(start, end, point):
        u, v = end - start, point - start
        return np.sign(u[..., 0] * v[..., 1] - u[..., 1] * v[..., 0])

    count, ends = len(polygon), np.roll(polygon, -1, axis=0)
    a, b, c, d = polygon[:, None], ends[:, None], polygon[None], ends[None]
    meet = (side(a, b, c) * side(a, b, d) <= 0) & (side(c, d, a) * side(c, d, b) <= 0)
    near = (np.minimum(a, b) <= np.maximum(c, d)) & (np.minimum(c, d) <= np.maximum(a, b))
    apart = (np.arange(count)[:, None] - np.arange(count) + 1) % count > 2
    return len(np.unique(polygon, axis=0)) == count and not (meet & near.all(-1) & apart).any()


def labels_of(result, image=0):
    return result[f"labels/{image}/label"]


class Snake(Job):
    def __init__(self, backend, settings=None):
        super().__init__(
            "kiln-snake", backend, {"input.file": "image.npy"} if settings is None else settings
        )

    def but(self, changes):
        return Snake(self.backend, super().but(changes).settings)

    def on(self, images, changes=None, *extra):
        """The result for an image, or for a stack of them."""
        np.save("image.npy", images)
        return self.run(changes, *extra)

    def mask(self, image, changes=None):
        return labels_of(self.on(image, changes)) > 0
