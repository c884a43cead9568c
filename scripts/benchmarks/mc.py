"""kiln-mc: the engines' rates beside JAX, and effective draws a second beside NumPyro."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py

from benchmarks.mc_posteriors import POSTERIORS
from benchmarks.timing import Bench, Table, seconds_for

ROOT = Path(__file__).resolve().parents[2]
STEPS = 1000


def assignments(settings: dict[str, Any]) -> list[str]:
    def spell(value: object) -> str:
        if isinstance(value, dict):
            return "{ " + ", ".join(f"{key} = {spell(own)}" for key, own in value.items()) + " }"
        return f"[{', '.join(map(spell, value))}]" if isinstance(value, list) else json.dumps(value)

    return [word for key, value in settings.items() for word in ("--set", f"{key}={spell(value)}")]


def peer(bench: Bench, *arguments: object) -> dict[str, float]:
    """In a process of its own, as its user would run it."""
    environment = os.environ | {"PYTHONPATH": str(ROOT / "scripts"), "JAX_PLATFORMS": bench.backend}
    command = [sys.executable, "-m", "benchmarks.mc_peers", *map(str, arguments)]
    return dict(json.loads(subprocess.check_output(command, env=environment)))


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
    yield ["Workload", "Kiln, G/s", "Whole command, s", "JAX, G/s", "Ratio"]
    for title, name, items, settings in jobs:
        config = (ROOT / f"configs/mc/{name}.toml").read_text()
        timing = bench.time("kiln-mc", config, *assignments(settings))
        rate = items * STEPS / timing.attributes.get("sampling_seconds", timing.compute)
        compared = ["", ""]
        if bench.has("jax"):
            other = items * STEPS / peer(bench, name, items)["seconds"]
            compared = [f"{other / 1e9:.3g}", f"{rate / other:.1f}x"]
        yield [title, f"{rate / 1e9:.4g}", f"{timing.wall:.2f}", *compared]


@dataclass
class ColdRun:
    """A whole command with an empty cache."""

    wall: float
    compiling: float
    sampling: float
    least_ess: float

    @staticmethod
    def of(bench: Bench, settings: dict[str, Any]) -> "ColdRun":
        command = bench.command("kiln-mc", "", "--overwrite", *assignments(settings))
        command.remove("--quiet")
        with tempfile.TemporaryDirectory() as cache, open("log", "w") as log:
            environment = os.environ | {"KILN_CACHE": cache, "CUDA_CACHE_PATH": cache}
            wall = seconds_for(
                lambda: subprocess.run(command, env=environment, stdout=log, stderr=log, check=True)
            )
        compiling = float(Path("log").read_text().partition("the model in ")[2].split()[0])
        with h5py.File("bench.h5") as result:
            least = result["summary/ess_bulk"][()].min()
            return ColdRun(wall, compiling, result.attrs["sampling_seconds"], least)


def posteriors(bench: Bench) -> Table:
    if "KILN_REFERENCE_DATA" not in os.environ:
        yield ["Skipped: KILN_REFERENCE_DATA does not name the outside data"]
        return
    folder = Path(os.environ["KILN_REFERENCE_DATA"]) / "posteriors"
    chains = 4096 if bench.backend == "cuda" else 32
    lengths = {"sampler.chains": chains, "sampler.warmup": 300, "sampler.draws": 300}
    yield ["Posterior", "Compile, s", "Whole command, s", "ESS/s sampling", "ESS/s in all",
           "NumPyro, s", "NumPyro, ESS/s in all", "Ratio"]  # fmt: skip
    for name, posterior in POSTERIORS.items():
        runs = [
            ColdRun.of(bench, posterior.settings(folder) | lengths) for _ in range(bench.repeats)
        ]
        run = sorted(runs, key=lambda own: own.wall)[len(runs) // 2]
        rate = run.least_ess / run.wall
        compared = ["", "", ""]
        if bench.has("numpyro"):
            other = peer(bench, name, chains, folder)
            other_rate = other["least_ess"] / other["seconds"]
            compared = [f"{other['seconds']:.1f}", f"{other_rate:.2g}", f"{rate / other_rate:.1f}x"]
        times = [f"{run.compiling:.2f}", f"{run.wall:.2f}"]
        yield [name, *times, f"{run.least_ess / run.sampling:.2g}", f"{rate:.2g}", *compared]


SUITES = {"mc": rates, "mc-posteriors": posteriors}
