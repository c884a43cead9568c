"""kiln-mc: the engines' rates beside JAX, and effective draws a second beside NumPyro."""

import contextlib
import json
import math
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py

from benchmarks import mc_wide
from benchmarks.mc_posteriors import POSTERIORS
from benchmarks.timing import Bench, Table

ROOT = Path(__file__).resolve().parents[2]
STEPS = 1000
TRANSITIONS = 300
LEAST_LIMIT = 15  # Seconds before NumPyro may be stopped.
WRITE_RATE = 3e9  # Bytes a second into the page cache.


def assignments(settings: dict[str, Any]) -> list[str]:
    def spell(value: object) -> str:
        if isinstance(value, dict):
            return "{ " + ", ".join(f"{key} = {spell(own)}" for key, own in value.items()) + " }"
        return f"[{', '.join(map(spell, value))}]" if isinstance(value, list) else json.dumps(value)

    return [word for key, value in settings.items() for word in ("--set", f"{key}={spell(value)}")]


class Peer:
    """A workload of mc_peers, in a process that has made its imports and is idle until asked."""

    def __init__(self, bench: Bench, *arguments: object) -> None:
        environment = os.environ | {
            "PYTHONPATH": str(ROOT / "scripts"),
            "JAX_PLATFORMS": bench.backend,
            "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
        }
        command = [sys.executable, "-m", "benchmarks.mc_peers", *map(str, arguments)]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe)

    def run(self, limit: float = 0) -> dict[str, float] | None:
        """Nothing if it takes more seconds than a limit that is given."""
        output = self.process.communicate(str(limit).encode())[0]
        return None if self.process.returncode == -signal.SIGALRM else dict(json.loads(output))


@contextlib.contextmanager
def idle_peers(
    bench: Bench, package: str, jobs: dict[str, tuple[object, ...]]
) -> Iterator[dict[str, Peer]]:
    """They start side by side, and nothing is timed until all are ready."""
    peers = {name: Peer(bench, name, *jobs[name]) for name in jobs if bench.has(package)}
    try:
        for peer in peers.values():
            assert peer.process.stdout and peer.process.stdout.readline() == b"ready\n"
        yield peers
    finally:
        for peer in peers.values():
            peer.process.kill()


def rates(bench: Bench) -> Table:
    os.environ["KILN_CACHE"] = str(Path("cache").resolve())
    count = 2**20 if bench.backend == "cuda" else 2**16
    chains = {"chains": count, "warmup": 100, "draws": STEPS, "store_chains": 0}
    walk = {f"sampler.{key}": value for key, value in chains.items()}
    play = {"count": 4 * count, "spins": STEPS, "pity": {"hard": 20}, "store": False}
    jobs: list[tuple[str, str, int, dict[str, Any]]] = [
        ("Sessions, spins", "sessions", 4 * count, {f"sessions.{k}": v for k, v in play.items()}),
        ("Metropolis in 1D, steps", "mixture", count, walk | {"histogram": []}),
        ("2D walkers with a histogram, steps", "walkers", count, walk),
    ]
    timings = [
        bench.time(
            "kiln-mc", (ROOT / f"configs/mc/{name}.toml").read_text(), *assignments(settings)
        )
        for _, name, _, settings in jobs
    ]
    yield ["Workload", "Kiln, G/s", "Whole command, s", "JAX, G/s", "Ratio"]
    with idle_peers(bench, "jax", {name: (items,) for _, name, items, _ in jobs}) as peers:
        for (title, name, items, _), timing in zip(jobs, timings, strict=True):
            rate = items * STEPS / timing.attributes.get("sampling_seconds", timing.compute)
            compared = ["", ""]
            if peers and (other := peers[name].run()):
                other_rate = items * STEPS / other["seconds"]
                compared = [f"{other_rate / 1e9:.3g}", f"{rate / other_rate:.1f}x"]
            yield [title, f"{rate / 1e9:.4g}", f"{timing.wall:.2f}", *compared]


@dataclass
class ColdRun:
    """A whole command with an empty cache."""

    wall: float
    compiling: float
    computing: float
    sampling: float
    least_ess: float
    output_bytes: int

    @staticmethod
    def once(bench: Bench, settings: dict[str, Any], statuses: tuple[int, ...]) -> "ColdRun":
        command = bench.command("kiln-mc", "", *assignments(settings))
        command.remove("--quiet")
        with tempfile.TemporaryDirectory() as cache:
            environment = os.environ | {"KILN_CACHE": cache, "CUDA_CACHE_PATH": cache}
            start = time.perf_counter()
            done = subprocess.run(command, env=environment, capture_output=True, text=True)
            wall = time.perf_counter() - start
        if done.returncode not in statuses:
            raise RuntimeError(done.stdout + done.stderr)
        with h5py.File("bench.h5") as result:
            run = ColdRun(
                wall,
                sum(map(float, re.findall(r"the model in ([\d.]+)", done.stderr))),
                result.attrs["compute_seconds"],
                result.attrs.get("sampling_seconds", 0),
                min(result["summary"].get("ess_bulk", [0])),
                os.path.getsize("bench.h5"),
            )
        os.remove("bench.h5")
        return run

    @staticmethod
    def of(bench: Bench, settings: dict[str, Any], statuses: tuple[int, ...] = (0,)) -> "ColdRun":
        runs = [ColdRun.once(bench, settings, statuses) for _ in range(bench.repeats)]
        return sorted(runs, key=lambda own: own.wall)[len(runs) // 2]


def beside_nuts(peer: Peer, rate: float, draws: int) -> list[str]:
    """A run that is stopped is credited with two effective draws for each that it was to make. Its
    chains are independent, so their number does not change that share, and no run that has finished
    reached one. The limit is at least what brings this bound to half of Kiln's rate."""
    most_ess = 2 * draws
    limit = max(LEAST_LIMIT, math.ceil(2 * most_ess / rate))
    if other := peer.run(limit):
        other_rate = other["least_ess"] / other["seconds"]
        figures = [f"{other['seconds']:.1f}", f"{other['least_ess'] / draws:.2f}"]
        return [*figures, f"{other_rate:.2g}", f"{rate / other_rate:.1f}x"]
    return [
        f"over {limit}",
        "",
        f"under {most_ess / limit:.2g}",
        f"over {math.floor(10 * rate * limit / most_ess) / 10}x",
    ]


def posteriors(bench: Bench) -> Table:
    if "KILN_REFERENCE_DATA" not in os.environ:
        yield ["Skipped: KILN_REFERENCE_DATA does not name the outside data"]
        return
    folder = Path(os.environ["KILN_REFERENCE_DATA"]) / "posteriors"
    chains = 4096 if bench.backend == "cuda" else 32
    lengths = mc_wide.sampler(chains=chains, warmup=TRANSITIONS, draws=TRANSITIONS)
    runs = {
        name: ColdRun.of(bench, posterior.settings(folder) | lengths)
        for name, posterior in POSTERIORS.items()
    }
    yield ["Posterior", "Compile, s", "Whole command, s", "ESS/s sampling", "ESS/s in all",
           "NumPyro, s", "Its ESS a draw", "Its ESS/s in all", "Ratio"]  # fmt: skip
    with idle_peers(bench, "numpyro", dict.fromkeys(runs, (chains, TRANSITIONS, folder))) as peers:
        for name, run in runs.items():
            rate = run.least_ess / run.wall
            compared = beside_nuts(peers[name], rate, chains * TRANSITIONS) if peers else [""] * 4
            times = [f"{run.compiling:.2f}", f"{run.wall:.2f}"]
            yield [name, *times, f"{run.least_ess / run.sampling:.2g}", f"{rate:.2g}", *compared]


def wide(bench: Bench) -> Table:
    """The allowance is for what follows compiling. Some of the jobs are too brief to converge."""
    yield ["Job", "Compile, s", "Compute, s", "Written, MB", "The rest, s", "Share of allowance"]
    for title, settings in mc_wide.jobs(bench.backend == "cuda"):
        run = ColdRun.of(bench, settings, (0, 3))
        allowance = 0.5 + 1.2 * max(run.computing, run.output_bytes / WRITE_RATE)
        yield [
            title,
            f"{run.compiling:.2f}",
            f"{run.computing:.2f}",
            f"{run.output_bytes / 1e6:.0f}",
            f"{run.wall - run.compiling - run.computing:.2f}",
            f"{(run.wall - run.compiling) / allowance:.2f}",
        ]


SUITES = {"mc": rates, "mc-posteriors": posteriors, "mc-wide": wide}
