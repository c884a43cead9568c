"""kiln-wave: whole commands for each feature, on small, large and awkward jobs."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from benchmarks.timing import Bench, Table
from benchmarks.wave import observe, rate
from benchmarks.wave_problem import SPACING, WIDTH, Problem


@dataclass
class Job:
    problem: Problem
    name: str
    sets: list[str] = field(default_factory=list)
    shots: tuple[int, int] = (1, 1)  # along x and y
    task: str = "forward"


def lattice(problem: Problem, table: str, nx: int, ny: int) -> str:
    """Points between the nodes, spread over the model's top."""
    x, y = ((count - 1) * SPACING for count in problem.nodes[:2])
    start, step = [x / (nx + 1), y / (ny + 1), 27], [x / (nx + 1), y / (ny + 1), 0]
    return f"{table}.positions={{ start = {start}, step = {step}, count = [{nx}, {ny}, 1] }}"


def jobs(scale: int) -> Iterator[Job]:
    large = Problem((scale * 128,) * 3, steps=1000)
    yield Job(large, "one shot")
    yield Job(large, "5 snapshots", ["snapshots.interval=0.15"])
    yield Job(Problem((scale * 275,) * 3, steps=100), "one shot")

    medium = Problem((scale * 64,) * 3, steps=1000)
    dense = lattice(medium, "receivers", 200, 200)
    yield Job(medium, "4 shots, 40,000 receivers", [dense], (2, 2))
    yield Job(medium, "the same, with SEG-Y", [dense, "output.segy=bench.sgy"], (2, 2))
    together = [lattice(medium, "source", 100, 100), "source.simultaneous=true"]
    yield Job(medium, "10,000 simultaneous sources", together)
    yield Job(medium, "50 snapshots, stride 2", ["snapshots={ interval = 0.015, stride = 2 }"])

    line = Problem((scale * 251, 2 * WIDTH + 3, scale * 83), steps=1000)
    yield Job(line, "one shot", [lattice(line, "receivers", 500, 1)])
    yield Job(Problem((64,) * 3), "100 shots", shots=(10, 10))
    yield Job(Problem((64,) * 3, steps=50_000), "50,000 steps")

    odd = Problem((scale * 75 + 1, scale * 55 + 3, scale * 45 + 7), steps=600)
    dense = lattice(odd, "receivers", 100, 100)
    yield Job(odd, "gradient of 4 shots", [], (2, 2), "gradient")
    yield Job(odd, "the same, 10,000 receivers", [dense], (2, 2), "gradient")
    yield Job(odd, "migration of 4 shots", [], (2, 2), "migrate")


def commands(bench: Bench) -> Table:
    yield ["Grid", "Job", "Result, MB", "Gpts/s", "Compute, s", "Whole command, s"]
    for job in jobs(4 if bench.backend == "cuda" else 2):
        config = job.problem.config()
        sets = [lattice(job.problem, "source", *job.shots), *job.sets]
        extra = [word for value in sets for word in ("--set", value)]
        runs = job.shots[0] * job.shots[1]
        if job.task != "forward":
            extra += [*observe(bench, config, *extra), "--set", f"task={job.task}"]
            runs *= 2
        timing = bench.time("kiln-wave", config, "--overwrite", *extra)
        yield [
            job.problem.size(),
            job.name,
            f"{timing.output_bytes / 1e6:.0f}",
            f"{runs * rate(timing) / 1e9:.3g}",
            f"{timing.compute:.2f}",
            f"{timing.wall:.2f}",
        ]


SUITES = {"wave-wide": commands}
