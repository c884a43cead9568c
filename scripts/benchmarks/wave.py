"""kiln-wave: the engine's rates."""

import re
import subprocess

from benchmarks.timing import Bench, Table, Timing
from benchmarks.wave_peers import deepwave_rate, devito_rate
from benchmarks.wave_problem import Problem


def rate(timing: Timing) -> float:
    return float(timing.attributes["grid_points"] * timing.attributes["steps"] / timing.compute)


def observe(bench: Bench, config: str, *survey: str) -> list[str]:
    """Makes data for a survey, and returns the arguments that use it."""
    weaker = ["--set", "source.amplitude=0.5", "-o", "observed.h5", "--overwrite"]
    subprocess.check_output(bench.command("kiln-wave", config, *survey, *weaker))
    return ["--set", "observed.file=observed.h5"]


def problems(backend: str) -> list[Problem]:
    edge, steps = (512, 400) if backend == "cuda" else (256, 1)
    main = [
        Problem((edge,) * 3, order, boundary, steps)
        for boundary in ("cpml", "sponge")
        for order in (2, 4, 8)
    ]
    if backend == "cpu":
        return [*main, Problem((250, 215, 155), steps=1), Problem((128,) * 3)]
    others = [(500, 430, 310), (256,) * 3, (128,) * 3, (64,) * 3]
    return main + [Problem(size, 8, boundary) for size in others for boundary in ("cpml", "sponge")]


def kernels(bench: Bench) -> Table:
    yield ["Grid", "Kiln, Gpts/s", "With single steps", "µs a step", "Peer, Gpts/s", "Ratio"]
    for problem in problems(bench.backend):
        kiln = rate(bench.time("kiln-wave", problem.config()))
        single = ""
        if "two in a pass" in bench.plan("kiln-wave", problem.config()):
            timing = bench.time("kiln-wave", problem.config(), "--set", "grid.steps_per_pass=1")
            single = f"{rate(timing) / 1e9:.3g}"
        compared = ["", ""]
        name, measure = (
            ("Deepwave", deepwave_rate) if problem.boundary == "cpml" else ("Devito", devito_rate)
        )
        if bench.has(name.lower()) and (name == "Deepwave" or bench.backend == "cpu"):
            peer = measure(bench, problem)
            compared = [f"{name} {peer / 1e9:.3g}", f"{kiln / peer:.1f}x"]
        yield [
            problem.name(),
            f"{kiln / 1e9:.3g}",
            single,
            f"{1e6 * problem.points / kiln:.0f}",
            *compared,
        ]


def gradients(bench: Bench) -> Table:
    """Rates count each step of the forward and the adjoint run once, and no recomputed one."""
    sizes = [(256, 200), (512, 3000)] if bench.backend == "cuda" else [(128, 200)]
    yield [
        "Job",
        "Steps taken",
        "Gpts/s",
        "Memory",
        "Compute, s",
        "Whole command, s",
        "Deepwave, Gpts/s",
    ]
    for edge, steps in sizes:
        problem = Problem((edge,) * 3, steps=steps)
        config = problem.config()
        extra = [*observe(bench, config), "--set", "task=gradient"]
        timing = bench.time("kiln-wave", config, *extra)
        kind = "GPU" if bench.backend == "cuda" else "host"
        memory = re.findall(f"{kind} memory +(.*)", bench.plan("kiln-wave", config, *extra))[0]
        peer = ""
        if bench.has("deepwave") and steps <= 200:
            peer = f"{deepwave_rate(bench, problem, gradient=True) / 1e9:.3g}"
        yield [
            f"{edge}³, {steps} steps",
            str(timing.attributes["steps"]),
            f"{2 * rate(timing) / 1e9:.3g}",
            memory,
            f"{timing.compute:.2f}",
            f"{timing.wall:.2f}",
            peer,
        ]


def halos(bench: Bench) -> Table:
    """Two ranks share one device, so what the split adds to a step is the cost of its halos."""
    yield ["Grid", "Halo each way, MB", "Whole, ms a step", "In 2 slabs, ms a step"]
    for size in [(512,) * 3, (512, 512, 64)] if bench.backend == "cuda" else [(256,) * 3]:
        config = Problem(size, steps=100).config()
        single = ["--set", "grid.steps_per_pass=1"]
        whole = bench.time("kiln-wave", config, *single)
        split = bench.time("kiln-wave", config, "--set", "grid.ranks_per_shot=2", ranks=2)
        steps = whole.attributes["steps"]
        yield [
            "x".join(map(str, size)),
            f"{4 * 4 * size[0] * size[1] / 1e6:.1f}",
            f"{1e3 * whole.compute / steps:.2f}",
            f"{1e3 * split.compute / 2 / steps:.2f}",
        ]


SUITES = {
    "wave": kernels,
    "wave-gradient": gradients,
    "wave-halos": halos,
}
