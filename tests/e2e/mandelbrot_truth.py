"""The escape iteration in exact decimals and long integers, and jobs to start from."""

from fractions import Fraction

import numpy as np

SEAHORSE = {
    "view.center": ["-0.7453", "0.1127"],
    "view.half_height": "6.5e-4",
    "view.max_iterations": 1000,
    "image.width": 45,
    "image.height": 30,
}


def exact_count(re, im, limit, bits):
    one = 1 << bits
    re, im = int(re * one), int(im * one)
    x = y = 0
    for count in range(1, limit + 1):
        x, y = ((x + y) * (x - y) >> bits) + re, (x * y >> bits - 1) + im
        if (x >> bits - 40) ** 2 + (y >> bits - 40) ** 2 > 1 << 96:
            return count
    return -1


def assert_exact(counts, center, half_height, limit, where=None):
    """Each count is exact, unless moving its pixel by a millionth changes it."""
    height, width = counts.shape
    pixel = 2 * Fraction(half_height) / height
    bits = 128 + pixel.denominator.bit_length()
    nudge = pixel / 10**6
    for row, column in np.argwhere(np.ones_like(counts) if where is None else where).tolist():
        re = Fraction(center[0]) + Fraction(2 * column + 1 - width, 2) * pixel
        im = Fraction(center[1]) - Fraction(2 * row + 1 - height, 2) * pixel
        exact = exact_count(re, im, limit, bits)
        assert counts[row, column] == exact or any(
            exact_count(re + dx, im + dy, limit, bits) != exact
            for dx, dy in [(nudge, 0), (-nudge, 0), (0, nudge), (0, -nudge)]
        ), f"{counts[row, column]} for {exact} at row {row}, column {column}"


def linear_light(srgb):
    value = srgb / 255
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)
