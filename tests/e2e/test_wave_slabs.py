"""Shots that are cut into slabs across MPI ranks."""

import contextlib
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from cluster_checks import checkpoint_stamp, mpirun, wait_for
from harness import load
from wave_truth import rough_model

NODES = [23, 18, 21]


@pytest.fixture
def job(small_wave):
    """Some source and some receiver is on every cut, or close enough to reach across it."""
    np.save("velocity.npy", np.asfortranarray(rough_model(NODES)))
    depths = np.arange(3.0, 200, 9.7)
    return small_wave.but(
        {
            "grid.nodes": None,
            "model.velocity": "velocity.npy",
            "source.positions": [[11.0 * i, 63.0, z] for i, z in enumerate([*depths[::2], 100.0])],
            "source.simultaneous": True,
            "source.amplitude": np.random.default_rng(0).normal(size=(3, 12)),
            "receivers.positions": [
                [220.0 * (i % 2), 31.5, z] for i, z in enumerate(depths[np.arange(21) * 8 % 21])
            ]
            + [[50.0, 0.0, 100.0], [50.0, 50.0, 900.0]],
            "receivers.outside": "drop",
            "snapshots.interval": 0.1,
            "snapshots.stride": 2,
        }
    )


def split(job, slabs, ranks, *extra):
    return [
        *mpirun(ranks),
        *job.but({"grid.ranks_per_shot": slabs}).command("-o", "split.h5", *extra),
    ]


def assert_same_as(expected):
    actual = load("split.h5")
    for name in ("traces", "snapshots/pressure", "source_position", "receiver_position"):
        np.testing.assert_array_equal(actual[name], expected[name], err_msg=name)
    assert not Path("split.h5.checkpoint").exists()


@pytest.mark.parametrize(
    ("slabs", "ranks", "changes"),
    [
        (2, 2, {}),
        (4, 4, {"boundary.free_surface": True, "boundary.width": 14}),
        (2, 4, {"boundary.kind": "sponge", "grid.order": 2, "grid.allow_dispersion": True}),
        (3, 3, {"grid.nodes": NODES, "model.velocity": 2000.0, "snapshots.stride": 15}),
    ],
)
def test_a_split_shot_gives_the_bits_of_a_whole_one(job, slabs, ranks, changes):
    job = job.but(changes)
    expected = job.run()
    subprocess.run(split(job, slabs, ranks), check=True, timeout=300)
    assert_same_as(expected)


def ranks_of(launcher):
    children = Path(f"/proc/{launcher.pid}/task").glob("*/children")
    return [int(pid) for listing in children for pid in listing.read_text().split()]


def test_a_split_shot_resumes_after_its_ranks_are_killed(job):
    job = job.but({"time.duration": 3.0, "snapshots.interval": 0.7})
    expected = job.run()
    command = split(
        job, 2, 2, "--checkpoint-every", expected["@compute_seconds"] / 40, "--threads", 1
    )
    first, chance = "split.h5.checkpoint/rank.0-of-2.h5", random.Random(0)
    for sent, moment in [
        (signal.SIGUSR1, None),
        (signal.SIGKILL, "state.agreed"),
        (signal.SIGKILL, "state.new"),
        (signal.SIGKILL, None),
    ]:
        stamp = checkpoint_stamp(first)
        launcher = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        wait_for(lambda: checkpoint_stamp(first) != stamp, launcher)  # noqa: B023
        ranks = ranks_of(launcher)
        if moment:
            wait_for(Path(f"{first}.checkpoint/{moment}").exists, launcher)
        else:
            time.sleep(chance.uniform(0, 0.01))
        # One rank's signal must stop both.
        for rank in ranks if sent == signal.SIGKILL else ranks[-1:]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(rank, sent)
        log = launcher.communicate(timeout=120)[1]
        assert sent == signal.SIGKILL or launcher.returncode == 75, log
        assert stamp is None or "resuming" in log, log
    subprocess.run(command, check=True, timeout=300)
    assert_same_as(expected)


def test_a_rank_that_fails_does_not_leave_its_neighbour_waiting(job):
    job = job.but({"snapshots.interval": 0.01, "snapshots.stride": 1})
    launcher = len(mpirun(2))
    command = split(job, 2, 2)
    limited = 'if [ "$OMPI_COMM_WORLD_RANK" = 1 ]; then ulimit -f 200; fi; exec "$@"'
    done = subprocess.run(
        [
            *command[:launcher],
            "--mca",
            "btl",
            "self,tcp",
            "--mca",
            "btl_tcp_if_include",
            "lo",
            "bash",
            "-c",
            limited,
            "-",
            *command[launcher:],
        ],
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 1
    assert "rank 1:" in done.stderr
    assert not Path("split.h5").exists()


def test_the_ranks_must_fit_the_slabs(job):
    assert "each shot takes 2 ranks" in job.refusal({"grid.ranks_per_shot": 2})
    assert "at least 5 of the model's 21 planes" in job.refusal({"grid.ranks_per_shot": 5})
    assert "in 2 slabs" in job.but({"grid.ranks_per_shot": 2}).call("--check").stdout
