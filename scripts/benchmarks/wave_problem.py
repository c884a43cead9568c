"""The problem that kiln-wave and its peers are timed on."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

SPACING = 10.0
STEP = 0.00075
FREQUENCY = 15.0
WIDTH = 20


@dataclass(frozen=True)
class Problem:
    padded: tuple[int, int, int]  # nx, ny, nz, absorbing layers included
    order: int = 8
    boundary: str = "cpml"
    steps: int = 400

    @property
    def nodes(self) -> list[int]:
        return [count - 2 * WIDTH for count in self.padded]

    @property
    def points(self) -> int:
        return int(np.prod(self.padded))

    def size(self) -> str:
        cube = len(set(self.padded)) == 1
        return f"{self.padded[0]}³" if cube else "x".join(map(str, self.padded))

    def name(self) -> str:
        return (
            f"{self.size()}, {'CPML' if self.boundary == 'cpml' else 'sponge'}, order {self.order}"
        )

    def velocity(self) -> NDArray[np.float32]:
        """As [z, y, x]: faster with depth, and varying sideways."""
        z, y, x = np.ix_(
            *(np.linspace(0, 1, count, dtype=np.float32) for count in self.nodes[::-1])
        )
        ripple = 200 * np.sin(6 * np.pi * x) * np.cos(4 * np.pi * y)
        return np.asarray(1700 + 2500 * z + ripple, dtype=np.float32)

    def source(self) -> list[int]:
        """In nodes, as x, y, z."""
        return [self.nodes[0] // 2, self.nodes[1] // 2, 2]

    def receivers(self) -> list[list[int]]:
        xs, ys = (np.linspace(1, count - 2, 20).round() for count in self.nodes[:2])
        return [[int(x), int(y), 4] for y in ys for x in xs]

    def config(self) -> str:
        """Also saves the model, if it is not there yet."""
        model = "model-{}-{}-{}.npy".format(*self.padded)
        if not Path(model).exists():
            np.save(model, self.velocity())
        return f"""
            grid = {{ spacing = {SPACING}, order = {self.order}, allow_dispersion = true }}
            model.velocity = "{model}"
            time = {{ duration = {self.steps * STEP}, step = {STEP} }}
            boundary = {{ kind = "{self.boundary}", width = {WIDTH} }}
            source.frequency = {FREQUENCY}
            source.positions = {np.multiply([self.source()], SPACING).tolist()}
            receivers.positions = {np.multiply(self.receivers(), SPACING).tolist()}
        """
