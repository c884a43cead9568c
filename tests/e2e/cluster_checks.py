"""What the batch loop promises for any config, as checks that each tool's tests call.

KILN_KILLS sets how many times a job is killed.
"""

import os
import random
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import assert_same_arrays, call, load

KILLS = int(os.environ.get("KILN_KILLS", "8"))
FINISHED = (0, 3)


def mpirun(ranks):
    if not shutil.which("mpirun"):
        pytest.skip("there is no mpirun")
    if "has no MPI" in call("kiln", "devices").stdout:
        pytest.skip("this build has no MPI")
    return [
        "mpirun",
        "--allow-run-as-root",
        "--oversubscribe",
        "--bind-to",
        "none",
        "-n",
        str(ranks),
    ]


def wait_for(condition, process, seconds=120):
    """Until the condition holds or the process ends."""
    deadline = time.monotonic() + seconds
    while process.poll() is None and not condition():
        assert time.monotonic() < deadline
        time.sleep(0.0002)


def checkpoint_stamp(output):
    try:
        status = os.stat(f"{output}.checkpoint/state")
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns


def run_and_kill(command, output, moment, sent, delay):
    """Returns the exit status, the share that was done at the start, and if it died mid-write."""
    stamp, unfinished = checkpoint_stamp(output), Path(f"{output}.checkpoint/state.new")
    unfinished_before = unfinished.exists()
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    if moment != "starting":
        wait_for(lambda: checkpoint_stamp(output) != stamp, process)
        unfinished_before = False
    if moment == "checkpointing":
        wait_for(unfinished.exists, process)
    else:
        time.sleep(delay)
    process.send_signal(sent)
    log = process.communicate(timeout=120)[1]
    # Any signal kills a program that has not yet begun.
    may_die = moment == "starting" or sent == signal.SIGKILL
    assert process.returncode in (*FINISHED, 75) or (may_die and process.returncode == -sent), log
    resumed = re.search(r"resuming at .* with ([\d.]+)% done", log)
    if stamp and moment != "starting" and "running" in log:
        assert resumed, log
    return (
        process.returncode,
        resumed and float(resumed[1]),
        unfinished.exists() and not unfinished_before,
    )


def check_kills(job, unbroken):
    """Killed at random moments and rerun, the job gives the same bits, without starting over."""
    output, chance = "killed.h5", random.Random(1)
    expected = load(unbroken)
    interval = max(expected["@compute_seconds"] / 30, 0.002)
    kills = mid_write = resumed_inside = 0

    def wants_more():
        # The first kills may all fall in a job's preparation, before any of its items.
        return kills < KILLS + (0 if resumed_inside else 100)

    while wants_more():
        command = job.command("-o", output, "--checkpoint-every", interval)
        kills_before, last_share = kills, 0.0
        while wants_more() and not Path(output).exists():
            moment, sent = [
                ("running", signal.SIGTERM),
                ("checkpointing", signal.SIGKILL),
                ("running", signal.SIGKILL),
                ("starting", chance.choice([signal.SIGTERM, signal.SIGKILL])),
                ("checkpointing", chance.choice([signal.SIGINT, signal.SIGUSR1])),
            ][kills % 5]
            delay = chance.uniform(
                0, 0.4 if moment == "starting" and job.backend == "cuda" else 2 * interval
            )
            status, share, interrupted = run_and_kill(command, output, moment, sent, delay)
            kills += status not in FINISHED
            mid_write += interrupted
            if share is not None:
                assert share >= last_share
                last_share = share
                resumed_inside += share > 0
        if kills == kills_before:  # The unbroken run may have been slowed by other work.
            interval /= 4
            assert interval > 0.001, "the job is too short to be killed"
        # Most runs end with another number of threads than they began with.
        job.call("-o", output, "--threads", 1 + kills % 3, status=expected["@exit_status"])
        assert_same_arrays(output, unbroken)
        assert not Path(f"{output}.checkpoint").exists()
        os.remove(output)
    assert resumed_inside > 0
    print(f"{kills} kills, {mid_write} during a checkpoint write")


def check_shards(job, unbroken, merger):
    status = load(unbroken)["@exit_status"]
    for index in range(3):
        assert job.call("--shard", f"{index}/3", status=None).returncode in FINISHED
    shards = [f"job.{index}-of-3.h5" for index in (2, 0, 1)]
    call(merger, "merge", *shards, "-o", "merged.h5", status=status)
    for shard in shards:
        os.remove(shard)
    assert_same_arrays("merged.h5", unbroken, totals_within=1e-6)


def check_mpi(job, unbroken):
    done = subprocess.run(
        [*mpirun(3), *job.command("-o", "ranks.h5")], capture_output=True, text=True, timeout=600
    )
    assert done.returncode == load(unbroken)["@exit_status"], done.stderr
    assert not Path("ranks.h5.checkpoint").exists()
    assert_same_arrays("ranks.h5", unbroken, totals_within=1e-6)


def check_on_clusters(job, merger="kiln"):
    """Give it a job of several items and no side files, which computes for about a second."""
    assert job.call("-o", "unbroken.h5", status=None).returncode in FINISHED
    check_kills(job, "unbroken.h5")
    check_shards(job, "unbroken.h5", merger)
    check_mpi(job, "unbroken.h5")
