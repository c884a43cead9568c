"""Runs the executables and times them."""

import importlib.util
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py

BIN = Path(os.environ.get("KILN_BIN", Path(__file__).resolve().parents[2] / "build/bin")).resolve()

Table = Iterator[list[str]]


def devices() -> str:
    return subprocess.check_output([BIN / "kiln", "devices"], text=True)


def seconds_for(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


@dataclass
class Timing:
    wall: float
    compute: float
    attributes: dict[str, Any]
    output_bytes: int


@dataclass
class Bench:
    backend: str
    repeats: int
    with_peers: bool

    def has(self, peer: str) -> bool:
        return self.with_peers and importlib.util.find_spec(peer) is not None

    def median(self, measure: Callable[[], float]) -> float:
        return statistics.median(measure() for _ in range(self.repeats))

    def command(self, tool: str, config: str, *extra: str) -> list[str]:
        Path("bench.toml").write_text(config)
        return [str(BIN / tool), "bench.toml", "--backend", self.backend, "--quiet", *extra]

    def plan(self, tool: str, config: str, *extra: str) -> str:
        return subprocess.check_output(self.command(tool, config, "--check", *extra), text=True)

    def time(self, tool: str, config: str, *extra: str, ranks: int = 1) -> Timing:
        """Medians over whole commands."""
        command = self.command(tool, config, *extra)
        if ranks > 1:
            anywhere = ["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
            command = ["mpirun", *anywhere, "-n", str(ranks), *command]
        walls, computes = [], []
        for _ in range(self.repeats):
            walls.append(seconds_for(lambda: subprocess.check_output(command)))
            with h5py.File("bench.h5") as result:
                attributes = dict(result.attrs)
            computes.append(attributes["compute_seconds"])
            size = os.path.getsize("bench.h5")
            os.remove("bench.h5")
        return Timing(statistics.median(walls), statistics.median(computes), attributes, size)
