"""The job scripts, under a one-node Slurm that these tests start on the loopback interface.

They take a few minutes and need root, slurm-wlm and munge, so they run only with KILN_TEST_SLURM=1.
"""

import os
import socket
import subprocess
import time
from pathlib import Path

import pytest
from harness import BIN, ROOT, Job, assert_same_arrays, load

pytestmark = pytest.mark.skipif(
    not os.environ.get("KILN_TEST_SLURM"), reason="KILN_TEST_SLURM is not set"
)

SCRIPTS = ROOT / "scripts/slurm"
SETTINGS = """
ClusterName=kiln
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmctldPort=16817
SlurmdPort=16818
SlurmUser=root
AuthInfo=socket={folder}/munge.socket,cred_expire=5
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=32 Gres=gpu:3
PartitionName=all Nodes=ALL Default=YES
"""


def shell(*command):
    return subprocess.check_output(list(map(str, command)), text=True).strip()


def wait_until(condition, seconds=400):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, shell("squeue")
        time.sleep(0.3)


def wait_for_jobs():
    wait_until(lambda: not shell("squeue", "--noheader"))
    return "".join(log.read_text() for log in sorted(Path().glob("slurm-*.out")))


@pytest.fixture(scope="module", autouse=True)
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slurm")
    (folder / "slurm.conf").write_text(SETTINGS.format(host=socket.gethostname(), folder=folder))
    # Slurm wants a device for each GPU. The jobs run on the CPU, so any will do.
    (folder / "gres.conf").write_text(
        "".join(f"Name=gpu File=/dev/{name}\n" for name in ("null", "zero", "full"))
    )
    (folder / "munge.key").write_bytes(os.urandom(128))
    files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
    munge = [f"--{option}={folder}/munge.{name}" for option, name in files.items()]
    with pytest.MonkeyPatch.context() as patch, open(folder / "daemons.log", "w") as log:
        patch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        daemons = [subprocess.Popen(["munged", "--foreground", "--force", *munge], stderr=log)]
        try:
            wait_until((folder / "munge.socket").exists)
            daemons += [
                subprocess.Popen([name, "-D"], stderr=log) for name in ("slurmctld", "slurmd")
            ]
            wait_until(lambda: shell("sinfo", "--noheader", "--format=%t") == "idle", 60)
            yield
        finally:
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait()


@pytest.fixture
def survey(small_wave):
    if small_wave.backend != "cpu":
        pytest.skip("the test cluster has no GPUs")
    job = small_wave.but(
        {"source.positions": {"start": [20, 30, 15], "step": [31, 0, 0], "count": [5, 1, 1]}}
    )
    job.call("-o", "expected.h5")
    return [BIN / "kiln-wave", "job.toml", "--backend", "cpu"]


def slow_tally(seconds):
    """Its arrays do not depend on its pauses, so a quick run tells what to expect."""
    job = Job("kiln-tally", "cpu", {"items": 9, "rounds": 50})
    job.call("-o", "expected.h5")
    return [BIN / "kiln-tally", job.but({"pause": seconds / 500}).write(), "--backend=cpu"]


def assert_same_values(result):
    actual, expected = load(result), load("expected.h5")
    assert all(
        (actual[name] == expected[name]).all() for name in ("values", "rows/pair", "histogram")
    )


def test_one_gpu(survey):
    job = shell("sbatch", "--parsable", SCRIPTS / "one-gpu.sbatch", *survey, "-o", "job.h5")
    log = wait_for_jobs()
    assert Path("job.h5").exists(), log
    assert load("job.h5")["@slurm_job_id"] == job
    assert_same_arrays("job.h5", "expected.h5")


def test_an_array_and_its_merge(survey):
    shell(SCRIPTS / "array", 3, "all shots.h5", "--time=10", "--", *survey)
    log = wait_for_jobs()
    assert "3 shards" in log, log
    assert_same_arrays("all shots.h5", "expected.h5")


def test_a_job_without_a_gpu_fails_and_does_not_crawl(survey):
    shell("sbatch", "--export=ALL,CUDA_VISIBLE_DEVICES=", SCRIPTS / "requeue.sbatch", *survey[:2])
    assert "a GPU was asked for" in wait_for_jobs()
    assert not Path("job.h5").exists()


def test_an_array_through_a_link_with_options_and_an_existing_result(survey):
    os.symlink(SCRIPTS / "array", "link")
    options = ["--export=SOMETHING=1", "--gpus", 1, "--mem-per-gpu=1", "--array=0-1%1"]

    def submit(*extra):
        command = ["./link", 2, "job.h5", *options, "--", *survey, *extra]
        return subprocess.run(list(map(str, command)), capture_output=True, text=True)

    assert "no -o or --shard" in submit("-o", "other.h5").stderr
    Path("job.h5").write_text("mine")
    refused = submit()
    assert refused.returncode == 2
    assert "--overwrite" in refused.stderr
    assert not shell("squeue", "--noheader")

    merge = shell("scontrol", "show", "job", submit("--overwrite").stdout.split()[-1])
    assert "gres:gpu" not in merge
    assert "gres/gpu" not in merge
    assert "ArrayTaskId" not in merge
    log = wait_for_jobs()
    assert "2 shards" in log, log
    assert_same_arrays("job.h5", "expected.h5")
    assert "already holds" in submit().stdout
    assert not shell("squeue", "--noheader")


def test_srun_without_mpi_is_told_what_to_pass(survey):
    done = subprocess.run(["srun", "-n", "2", *survey], capture_output=True, text=True)
    assert done.returncode == 2
    assert "--mpi=pmix" in done.stderr


def test_ranks(survey):
    shell(SCRIPTS / "nodes", 1, 3, "--", *survey)
    log = wait_for_jobs()
    assert "running shard 2/3" in log, log
    assert_same_arrays("job.h5", "expected.h5")


def test_requeue_at_the_time_limit():
    # Slurm looks at limits every 30 s, so the signal comes within 45 s.
    shell("sbatch", "--time=2", "--signal=USR1@80", SCRIPTS / "requeue.sbatch", *slow_tally(50))
    log = wait_for_jobs()
    assert "stopped; the same command resumes" in log, log
    assert "resuming at" in log
    assert_same_values("job.h5")


def test_ranks_requeue_and_a_cancelled_job_does_not():
    job = shell(SCRIPTS / "nodes", 1, 3, "--parsable", "--", *slow_tally(60))
    log = Path(f"slurm-{job}.out")
    wait_until(lambda: log.exists() and log.read_text().count("running shard") == 3)
    shell("scancel", "--signal=USR1", job)
    wait_until(lambda: log.read_text().count("resuming at") == 3)
    shell("scancel", job)
    wait_for_jobs()
    assert "CANCELLED" in shell("scontrol", "show", "job", job)
    assert not Path("job.h5").exists()
    shell(SCRIPTS / "nodes", 1, 3, "--", BIN / "kiln-tally", "job.toml", "--backend=cpu")
    wait_for_jobs()
    assert_same_values("job.h5")


def test_an_array_task_requeues_alone_and_exit_3_lets_the_merge_follow():
    command = [*slow_tally(30), "--set", "unreadable=7"]
    os.mkdir("bin")
    for name in ("kiln", "kiln-tally"):
        os.symlink(BIN / "kiln-tally", f"bin/{name}")
    job = (
        shell(SCRIPTS / "array", 3, "job.h5", "--", Path("bin/kiln-tally").absolute(), *command[1:])
        .split()[4]
        .rstrip(",")
    )
    last = Path(f"slurm-{job}_2.out")
    wait_until(lambda: last.exists() and "running" in last.read_text())
    shell("scancel", "--signal=USR1", f"{job}_2")
    log = wait_for_jobs()
    assert log.count("resuming at") == 1, log
    assert load("job.h5")["failures/item"].tolist() == [7]
