"""Checkpoints, shards and MPI, on kiln-wave and on kiln-tally (tests/support/tally.cpp)."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from cluster_checks import check_on_clusters, checkpoint_stamp, mpirun, wait_for
from harness import Job, assert_same_arrays, call, load
from wave_truth import rough_model

FOLDER = Path("job.h5.checkpoint")


@pytest.fixture
def tally():
    Path("input.txt").write_text("first")
    return Job("kiln-tally", "cpu", {"items": 7, "rounds": 20, "seed": 5, "input": "input.txt"})


def has_parts():
    return len(list(FOLDER.rglob("part.*"))) > 5


def has_notes():
    return any(Path("notes").glob("2.txt.*.partial"))


def stop(job, sent=signal.SIGTERM, launcher=(), when=has_parts):
    """Starts a job, and signals it once a checkpoint holds some of its output."""
    command = [*launcher, *job.command("--checkpoint-every", 0.02)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        wait_for(when, process)
        process.send_signal(sent)
        log = process.communicate(timeout=60)[1]
    assert process.returncode == 75, log
    assert not Path("job.h5").exists()


def merge(*shards, status=0):
    return call("kiln-tally", "merge", *shards, "-o", "merged.h5", status=status)


def test_slabs_rows_and_totals_are_what_the_items_made(tally):
    result = tally.run()
    key = 6 * pow(48271, 20, 2**31 - 1)
    values = np.array(
        [[(key + i) * 48271**n % (2**31 - 1) for n in range(1, 21)] for i in range(7)]
    )
    rows = [[item, value] for item, row in enumerate(values) for value in row if value % 3 == 0]
    np.testing.assert_array_equal(result["values"], values)
    np.testing.assert_array_equal(result["rows/pair"], rows)
    np.testing.assert_array_equal(result["rows/row"], range(len(rows)))
    np.testing.assert_array_equal(result["histogram"], np.bincount(values.ravel() % 7))
    assert result["sum"] == pytest.approx((1 / values).sum(), rel=1e-14)
    assert result["row_count"] == len(rows)


def test_tally_on_clusters(tally):
    check_on_clusters(tally.but({"pause": 0.004, "unreadable": 4}), merger="kiln-tally")


def test_wave_on_clusters(small_wave):
    np.save("model.npy", rough_model([21, 13, 17]))
    job = small_wave.but(
        {
            "model.velocity": "model.npy",
            "boundary.free_surface": True,
            "source.positions": {"start": [20, 30, 15], "step": [41, 0, 0], "count": [4, 1, 1]},
            "time.duration": 8 if small_wave.backend == "cuda" else 1.5,
            "grid.steps_per_pass": 2,
            "snapshots.interval": 0.1,
        }
    )
    check_on_clusters(job)


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGUSR1, signal.SIGINT, signal.SIGHUP])
def test_a_signal_stops_one_long_item_within_seconds(small_wave, sent):
    job = small_wave.but({"time.duration": 20_000, "time.sample_interval": 0.01})
    for resuming in (False, True):
        with subprocess.Popen(job.command(), stderr=subprocess.PIPE, text=True) as process:
            assert "running on" in process.stderr.readline()
            if resuming:
                assert "resuming at shot 0" in process.stderr.readline()
            time.sleep(0.3)
            process.send_signal(sent)
            assert process.wait(timeout=20) == 75
        assert checkpoint_stamp("job.h5")


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def flip_a_value(shard):
    """Where HDF5 itself would never notice."""
    with h5py.File(shard) as file:
        offset = file["values"].id.get_offset()
    data = bytearray(Path(shard).read_bytes())
    data[offset] ^= 1
    Path(shard).write_bytes(data)


@pytest.mark.parametrize(
    "damage",
    [flip_a_bit, lambda path: os.truncate(path, 100), os.remove],
    ids=["bit", "cut", "gone"],
)
@pytest.mark.parametrize("pattern", ["state", "part.*"])
def test_a_damaged_checkpoint_is_not_trusted(tally, pattern, damage):
    job = tally.but({"pause": 0.004})
    stop(job)
    victim = min(FOLDER.glob(pattern))
    damage(victim)
    if pattern != "state" or victim.exists():
        message = job.refusal()
        assert "cannot resume from the checkpoint" in message
        assert victim.name in message
        shutil.rmtree(FOLDER)
    job.call()
    np.testing.assert_array_equal(load("job.h5")["values"], tally.run()["values"])


def test_a_checkpoint_of_another_job_is_refused_and_kept(tally):
    job = tally.but({"pause": 0.004})
    stop(job)
    assert "seed is 5 there and 6 here" in job.refusal({"seed": 6}, "--overwrite")
    assert "it is of the whole job" in job.refusal({}, "--shard", "0/2", "-o", "job.h5")
    Path("input.txt").write_text("other")
    assert "input.txt had other contents" in job.refusal()
    assert "input.txt had other contents" in job.refusal({}, "--check")
    Path("input.txt").write_text("first")
    assert "with --backend cpu" in job.call("--check").stdout
    assert "resuming" in job.call().stderr


def test_a_failed_run_keeps_its_checkpoint_and_leaves_no_result(tally):
    job = tally.but({"fatal": 5, "pause": 0.001})
    assert "item 5 broke the engine" in job.call(status=1).stderr
    assert sorted(os.listdir()) == ["input.txt", "job.toml"]
    job.call("--checkpoint-every", 0.01, status=1)
    assert "resuming at item" in job.call(status=1).stderr
    assert not Path("job.h5").exists()


def test_an_item_that_is_left_out_exits_3_also_on_a_rerun(tally):
    job = tally.but({"unreadable": 2})
    assert "item 2 failed: it is unreadable" in job.call(status=3).stdout
    assert load("job.h5")["failures/item"].tolist() == [2]
    assert "already holds" in job.call(status=3).stdout


def test_more_shards_than_items(tally):
    job = tally.but({"items": 2})
    job.call()
    for index in range(5):
        job.call("--shard", f"{index}/5")
    os.remove("input.txt")
    merge(*Path().glob("job.*-of-5.h5"))
    assert_same_arrays("merged.h5", "job.h5", totals_within=1e-12)
    assert "already holds" in merge(*Path().glob("job.*-of-5.h5")).stdout


def test_missing_repeated_and_foreign_shards_are_refused(tally):
    for index in range(3):
        tally.call("--shard", f"{index}/3", "-o", f"{index}.h5")
    tally.call("-o", "whole.h5")
    tally.call("--shard", "2/4", "-o", "of four.h5")
    tally.but({"seed": 6}).call("--shard", "2/3", "-o", "seed.h5")
    Path("input.txt").write_text("other")
    tally.call("--shard", "2/3", "-o", "input.h5")
    Path("cut.h5").write_bytes(Path("2.h5").read_bytes()[:5000])
    flip_a_value(shutil.copy("2.h5", "flipped.h5"))
    with h5py.File(shutil.copy("2.h5", "edited.h5"), "r+") as file:
        file["values"][-1, -1] = 0
    for last, cause in [
        ([], "1 of 3 shards missing: 2"),
        (["2.h5", "1.h5"], "shard 1/3 is repeated"),
        (["whole.h5"], "not a shard"),
        (["of four.h5"], "one of 4 shards, not of 3"),
        (["seed.h5"], "seed is 6 there and 5 here"),
        (["input.h5"], "input.txt had other contents"),
        (["cut.h5"], "cut.h5"),
        (["flipped.h5"], "flipped.h5 is damaged"),
        (["edited.h5"], "edited.h5 is damaged, or has been edited"),
        (["absent.h5"], "absent.h5"),
    ]:
        assert cause in merge("0.h5", "1.h5", *last, status=2).stderr
        assert not list(Path().glob("merged*"))
    shards = ["0.h5", "1.h5", "2.h5"]
    assert (
        "is an input"
        in call("kiln-tally", "merge", *shards, "-o", "1.h5", "--overwrite", status=2).stderr
    )


def test_side_files_are_written_by_the_merge(small_wave):
    job = small_wave.but(
        {"source.positions": [[50, 60, 40], [70, 60, 40]], "output.segy": "shots.sgy"}
    )
    job.call()
    os.rename("shots.sgy", "expected.sgy")
    for index in range(2):
        job.call("--shard", f"{index}/2")
    assert not Path("shots.sgy").exists()
    call("kiln", "merge", "job.0-of-2.h5", "job.1-of-2.h5", "-o", "merged.h5")
    assert Path("shots.sgy").read_bytes() == Path("expected.sgy").read_bytes()


def test_a_merge_elsewhere_is_told_where_to_write_side_files(small_wave):
    os.mkdir("cluster")
    job = small_wave.but(
        {"source.positions": [[50, 60, 40], [70, 60, 40]], "output.segy": "cluster/shots.sgy"}
    )
    job.call()
    expected = Path("cluster/shots.sgy").read_bytes()
    for index in range(2):
        job.call("--shard", f"{index}/2")
    shutil.rmtree("cluster")
    command = ["kiln", "merge", "job.0-of-2.h5", "job.1-of-2.h5", "-o", "merged.h5"]
    assert "--set output.segy=shots.sgy" in call(*command, status=2).stderr
    assert "side file" in call(*command, "--set", "source.amplitude=2", status=2).stderr
    call(*command, "--set", "output.segy=shots.sgy")
    assert Path("shots.sgy").read_bytes() == expected


def test_a_shard_is_little_larger_than_its_share(small_wave):
    shots = {"start": [20, 30, 15], "step": [10, 0, 0], "count": [16, 1, 1]}
    job = small_wave.but({"source.positions": shots, "snapshots.interval": 0.025})
    job.call("--shard", "3/16")
    share = load("job.3-of-16.h5")["snapshots/pressure"][3].nbytes
    assert os.path.getsize("job.3-of-16.h5") < share + 200_000


def test_a_job_resumes_and_merges_after_its_folder_has_moved(tally, tmp_path):
    job = tally.but({"pause": 0.004, "notes": "notes"})
    os.mkdir("before")
    shutil.copy("input.txt", "before")
    os.chdir("before")
    job.call("--shard", "0/2", "--set", "notes=shard notes")
    stop(job, when=has_notes)
    os.rename(tmp_path / "before", tmp_path / "after")
    assert "resuming" in job.call().stderr
    values = load("job.h5")["values"]
    assert [int(Path(f"notes/{i}.txt").read_text()) for i in range(7)] == values[:, -1].tolist()
    assert len(os.listdir("notes")) == 7
    # An input is known by its content, wherever it lies.
    job.call("--shard", "1/2", "--set", "notes=shard notes", "--set", "input=../input.txt")
    merge("job.0-of-2.h5", "job.1-of-2.h5")
    np.testing.assert_array_equal(load("merged.h5")["values"], values)


def test_an_item_file_that_is_lost_is_never_passed_over(tally):
    job = tally.but({"pause": 0.004, "notes": "notes", "unreadable": 1})
    stop(job, when=has_notes)
    os.remove(*Path("notes").glob("0.txt.*.partial"))
    assert "unfinished side file" in job.refusal()
    shutil.rmtree(FOLDER)
    shutil.rmtree("notes")

    with subprocess.Popen(job.command(), stderr=subprocess.PIPE, text=True) as process:
        wait_for(has_notes, process)
        os.remove(*Path("notes").glob("0.txt.*.partial"))
        assert "0.txt" in process.communicate()[1]
    assert process.returncode == 1
    assert not Path("job.h5").exists()

    job.call(status=3)
    assert "already holds" in job.call(status=3).stdout
    Path("notes/3.txt").write_text("junk")
    assert "3.txt is not as it was written" in job.refusal()


def test_a_job_killed_while_it_names_its_item_files_resumes(tally):
    job = tally.but({"pause": 0.004, "notes": "notes"})
    stop(job, when=has_notes)
    (FOLDER / "publishing").touch()
    os.rename(*Path("notes").glob("0.txt.*.partial"), "notes/0.txt")
    assert "resuming" in job.call().stderr
    assert int(Path("notes/0.txt").read_text()) == load("job.h5")["values"][0, -1]


def test_nohup_is_honoured(tally):
    command = ["nohup", *tally.but({"pause": 0.002}).command()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        wait_for(FOLDER.exists, process)
        process.send_signal(signal.SIGHUP)
        assert process.wait() == 0


def under_mpi(job, ranks, status):
    done = subprocess.run(
        [*mpirun(ranks), *job.command()], capture_output=True, text=True, timeout=120
    )
    assert done.returncode == status, done.stderr
    return done


def test_a_rank_that_fails_ends_the_job_with_its_message(tally):
    # The other ranks have five minutes of work each.
    job = tally.but({"items": 30_000, "rounds": 3, "pause": 0.01, "fatal": 10_000})
    assert "rank 1: item 10000 broke the engine" in under_mpi(job, 3, status=1).stderr
    assert not Path("job.h5").exists()
    assert under_mpi(job.but({"rounds": 0}), 3, status=2).stderr.count("rounds = 0") == 1


def test_ranks_stop_on_a_signal_and_resume(tally):
    job = tally.but({"pause": 0.02})
    stop(job, signal.SIGUSR1, mpirun(2))
    assert "checkpoint of 2 ranks" in job.refusal()
    assert "checkpoint of 2 ranks" in under_mpi(job, 3, status=2).stderr
    assert "with 2 ranks" in job.call("--check").stdout
    assert "seed is 5 there" in job.refusal({"seed": 6}, "--check")
    assert f"{FOLDER}: its config" in under_mpi(job.but({"seed": 6}), 2, status=2).stderr
    assert "resuming" in under_mpi(job, 2, status=0).stderr
    assert "already holds" in under_mpi(job, 2, status=0).stdout
    np.testing.assert_array_equal(load("job.h5")["rows/pair"], tally.run()["rows/pair"])


def test_a_finished_rank_file_that_is_damaged_is_not_merged(tally):
    FOLDER.mkdir()
    rank_file = FOLDER / "rank.0-of-2.h5"
    tally.call("--shard", "0/2", "-o", rank_file)
    flip_a_value(rank_file)
    assert "rank.0-of-2.h5 is damaged" in under_mpi(tally, 2, status=2).stderr
    os.remove(rank_file)
    under_mpi(tally, 2, status=0)
