"""What a checkpoint costs, from the time that a signalled run takes to write one and exit."""

import shutil
import signal
import subprocess
import time
from pathlib import Path

from benchmarks.timing import Bench, Table, seconds_for
from benchmarks.wave_problem import Problem

DEFAULT_INTERVAL = 600
FOLDER = Path("bench.h5.checkpoint")


def stop_once(command: list[str]) -> float:
    shutil.rmtree(FOLDER, ignore_errors=True)
    with subprocess.Popen(command) as process:
        while process.poll() is None and not any(FOLDER.glob("part.*")):
            time.sleep(0.05)
        time.sleep(0.5)
        process.send_signal(signal.SIGUSR1)
        seconds = seconds_for(process.wait)
    if process.returncode != 75:
        raise RuntimeError(f"the run exited with {process.returncode}, not 75")
    return seconds


def cost(bench: Bench) -> Table:
    yield ["Job", "Checkpoint, MB", "Signal to exit, s", "Share of the default interval"]
    for edge in (256, 512):
        problem = Problem((edge,) * 3, steps=100_000)
        command = bench.command("kiln-wave", problem.config())
        seconds = bench.median(lambda: stop_once(command))  # noqa: B023
        size = sum(file.stat().st_size for file in FOLDER.iterdir())
        yield [
            problem.name(),
            f"{size / 1e6:.0f}",
            f"{seconds:.2f}",
            f"{seconds / DEFAULT_INTERVAL:.2%}",
        ]


SUITES = {"checkpoints": cost}
