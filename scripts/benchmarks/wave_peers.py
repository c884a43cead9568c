"""Other solvers on the same problem. Each returns grid points updated per second."""

import os

import numpy as np

from benchmarks.timing import Bench, seconds_for
from benchmarks.wave_problem import FREQUENCY, SPACING, STEP, WIDTH, Problem


def deepwave_rate(bench: Bench, problem: Problem, gradient: bool = False) -> float:
    """From the difference between a run and one twice as long, which leaves out its set-up."""
    import deepwave
    import torch

    on_gpu = bench.backend == "cuda"
    # On a CPU Deepwave shares out shots and not the grid, so it gets a shot for each core.
    shots = 1 if on_gpu else len(os.sched_getaffinity(0))
    steps = (100 if gradient else 200) if on_gpu else 30
    velocity = torch.from_numpy(problem.velocity()).to(bench.backend).requires_grad_(gradient)
    source, receivers = (
        torch.tensor([nodes] * shots, device=bench.backend).flip(-1)
        for nodes in ([problem.source()], problem.receivers())
    )

    def run(count: int) -> None:
        wavelet = deepwave.wavelets.ricker(FREQUENCY, count, STEP, 1.5 / FREQUENCY)
        traces = deepwave.scalar(
            velocity,
            SPACING,
            STEP,
            source_amplitudes=wavelet.repeat(shots, 1, 1).to(bench.backend),
            source_locations=source,
            receiver_locations=receivers,
            accuracy=problem.order,
            pml_width=WIDTH,
            pml_freq=FREQUENCY,
        )[-1]
        if gradient:
            (traces**2).sum().backward()
        traces.detach().cpu()

    run(2)
    longer = bench.median(lambda: seconds_for(lambda: run(2 * steps)))
    extra = longer - bench.median(lambda: seconds_for(lambda: run(steps)))
    return (2 if gradient else 1) * shots * problem.points * steps / extra


def devito_rate(bench: Bench, problem: Problem) -> float:
    """The same update as Kiln's sponge, with OpenMP and tuned blocks, on a field of noise."""
    os.environ.setdefault("DEVITO_LANGUAGE", "openmp")
    os.environ.setdefault("DEVITO_LOGGING", "WARNING")
    import devito

    shape = problem.padded[::-1]
    grid = devito.Grid(shape=shape, extent=tuple(count - 1.0 for count in shape), dtype=np.float32)
    pressure = devito.TimeFunction(
        name="p", grid=grid, time_order=2, space_order=problem.order, save=devito.Buffer(2)
    )
    pressure.data[:] = np.random.default_rng(0).random(shape, np.float32)
    courant = devito.Function(name="courant", grid=grid, space_order=0)
    courant.data[:] = (np.pad(problem.velocity(), WIDTH, "edge") * STEP / SPACING) ** 2
    decay = 1
    for axis, count in zip(grid.dimensions, shape, strict=True):
        profile = devito.Function(name=f"decay_{axis}", shape=(count,), dimensions=(axis,))
        profile.data[:] = np.pad(np.ones(count - 2 * WIDTH), WIDTH, "linear_ramp", end_values=0.95)
        decay *= profile
    update = decay * (2 * pressure - decay * pressure.backward + courant * pressure.laplace)
    operator = devito.Operator(devito.Eq(pressure.forward, update), subs=grid.spacing_map)
    operator.apply(time_M=400, autotune=("aggressive", "runtime"))
    tuned = operator._state["autotuning"][0]["tuned"]
    steps = 60
    seconds = bench.median(
        lambda: seconds_for(lambda: operator.apply(time_m=0, time_M=steps - 1, **tuned))
    )
    return problem.points * steps / seconds
