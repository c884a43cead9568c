"""What every result promises, and that nothing is lost in writing it."""

import os
import resource
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from cluster_checks import wait_for
from harness import ROOT, assert_same_arrays, call, load
from wave_truth import rough_model


@pytest.fixture
def job(small_wave):
    np.save("model.npy", rough_model([21, 13, 17]))
    return small_wave.but(
        {
            "model.velocity": "model.npy",
            "source.positions": [[52, 63, 44], [100, 20, 90]],
            "snapshots.interval": 0.08,
            "snapshots.stride": 2,
        }
    )


def test_attributes_and_provenance(job, monkeypatch):
    monkeypatch.setenv("SLURM_JOB_ID", "4711")
    result = job.run({}, "--set", "source.amplitude=2", "--set", "boundary.kind='SPONGE'")
    assert (result["@tool"], result["@format_version"], result["@backend"]) == (
        "kiln-wave",
        1,
        job.backend,
    )
    assert shlex.split(result["@command"])[-1] == "boundary.kind='SPONGE'"
    assert result["@slurm_job_id"] == "4711"
    assert 0 < result["@compute_seconds"] < result["@wall_seconds"]
    assert result["@grid_points"] == 33 * 25 * 29
    assert result["@steps"] * result["@time_step"] >= 0.25
    assert result["provenance/path"].tolist() == [os.fsencode(Path("model.npy").resolve())]
    assert result["provenance/size"].tolist() == [os.path.getsize("model.npy")]
    xxhash = pytest.importorskip("xxhash")
    digest = xxhash.xxh3_64_hexdigest(Path("model.npy").read_bytes())
    assert result["provenance/checksum"].tolist() == [f"xxh3:{digest}".encode()]


@pytest.mark.parametrize("threads", [1, 5])
def test_the_stored_config_gives_the_same_bits_from_anywhere(job, threads):
    os.mkdir("elsewhere")
    Path("elsewhere/again.toml").write_bytes(job.run()["config"])
    call("kiln-wave", "again.toml", "--backend", job.backend, "--threads", threads, cwd="elsewhere")
    assert_same_arrays("elsewhere/again.h5", "job.h5")


@pytest.mark.parametrize("engine", ["netcdf4", "h5netcdf"])
@pytest.mark.parametrize(
    "extra", [[], ["--shard", "1/2", "-o", "job.h5"], ["--unset", "receivers"]], ids=str
)
def test_xarray_opens_it(job, engine, extra):
    pytest.importorskip("netCDF4" if engine == "netcdf4" else engine)
    xarray = pytest.importorskip("xarray")
    result = job.run({}, *extra)
    with xarray.open_datatree("job.h5", engine=engine) as tree:
        tree.load()
        assert tree["traces"].dims == ("shot", "receiver", "time")
        assert tree["snapshots/pressure"].dims == ("shot", "snapshot", "z", "y", "x")
        assert tree["time"].attrs["units"] == "s"
        assert tree["source_position"].sel(shot=1, source=0, xyz="z") == 90
        picked = tree["snapshots/pressure"].sel(shot=1, snapshot=0.16, z=40)
        np.testing.assert_array_equal(picked, result["snapshots/pressure"][1, 1, 2])


def test_the_paraview_group_shows_one_shot(job):
    result = job.run({"snapshots.paraview_shot": 1})
    np.testing.assert_array_equal(
        result["VTKHDF/PointData/pressure"], result["snapshots/pressure"][1]
    )
    with h5py.File("job.h5") as file:
        assert file["VTKHDF"].attrs["WholeExtent"].tolist() == [0, 10, 0, 6, 0, 8]


def test_vtk_reads_the_snapshots(job):
    reader = pytest.importorskip("vtkmodules.vtkIOHDF").vtkHDFReader()
    expected = job.run()["snapshots/pressure"][0, 1]
    reader.SetFileName("job.h5")
    reader.UpdateTimeStep(0.16)
    image = reader.GetOutput()
    assert image.GetBounds() == (0, 200, 0, 120, 0, 160)
    np.testing.assert_array_equal(
        memoryview(image.GetPointData().GetArray("pressure")), expected.ravel()
    )


@pytest.mark.parametrize("kept", ["traces", "snapshots"])
def test_output_arrays(job, kept):
    everything, some = job.run(), job.run({"output.arrays": [kept]})
    for name in ("traces", "snapshots/pressure"):
        if name.startswith(kept):
            np.testing.assert_array_equal(some[name], everything[name])
        else:
            assert name not in some


def test_a_rerun_does_nothing_and_other_results_are_kept(job):
    job.call()
    written = os.stat("job.h5").st_mtime_ns
    assert "already holds" in job.but({"grid.spacing": 10, "boundary.kind": "CPML"}).call().stdout
    assert "source.amplitude is 1 there and 2 here" in job.refusal({"source.amplitude": 2})
    assert "source.frequency is" in job.refusal({"source.frequency": 9})
    assert "source.amplitude is 1 there" in job.refusal({"source.amplitude": 2}, "--check")
    assert "already holds" in job.call("--check").stdout
    np.save("model.npy", rough_model([21, 13, 17], seed=1))
    assert "model.npy had other contents" in job.refusal()
    assert os.stat("job.h5").st_mtime_ns == written
    job.call("--overwrite")
    assert os.stat("job.h5").st_mtime_ns != written


def test_other_files_are_replaced_only_on_request_and_inputs_never(job):
    Path("notes").write_text("mine")
    os.symlink("model.npy", "link.h5")
    assert "--overwrite" in job.refusal({}, "-o", "notes")
    assert "--overwrite" in job.refusal({"output.segy": "notes"})
    for name in ("model.npy", "link.h5", "job.toml"):
        assert "is an input" in job.refusal({}, "-o", name, "--overwrite")
        assert "is an input" in job.refusal({"output.segy": name}, "--overwrite")
    assert "both" in job.refusal({"output.segy": "job.h5"})
    assert "no folder" in job.refusal({}, "-o", "absent/out.h5")
    assert "not a regular file" in job.refusal({}, "-o", ".", "--overwrite")
    assert Path("notes").read_text() == "mine"


@pytest.mark.parametrize("content", [slice(0, -1), slice(None, None, -1)], ids=["cut", "junk"])
def test_a_damaged_side_file_does_not_count_as_done(job, content):
    job = job.but({"output.segy": "shots.sgy"})
    job.call()
    assert "already holds" in job.call().stdout
    Path("shots.sgy").write_bytes(Path("shots.sgy").read_bytes()[content])
    assert "shots.sgy is not as it was written" in job.refusal()


@pytest.mark.parametrize(("output", "shared"), [("job.h5", "job.h5"), ("other.h5", "shots.sgy")])
def test_a_second_writer_is_refused(job, output, shared):
    shots = {"start": [20, 30, 15], "step": [0.1, 0, 0], "count": [1000, 1, 1]}
    job = job.but(
        {"source.positions": shots, "snapshots.interval": 2, "time.duration": 5}
        | {"output.segy": "shots.sgy"}
    )
    with subprocess.Popen(job.command()) as first:
        wait_for(lambda: any(Path("job.h5.checkpoint").glob("part.*")), first)
        message = call(
            "kiln-wave", "job.toml", "--backend", "cpu", "--overwrite", "-o", output, status=None
        )
        first.kill()
    assert message.returncode == 2
    assert f"another process is writing {Path(shared).resolve()}" in message.stderr
    assert not Path("job.h5").exists()


@pytest.mark.parametrize("limit", [100, 20_000, 500_000, 1_600_000])
def test_a_write_that_fails_exits_1_and_leaves_nothing(job, limit):
    # The result is 1.2 MB, and the SEG-Y file 1.8 MB.
    lattice = {"start": [0, 0, 10], "step": [5, 2, 0], "count": [25, 50, 1]}
    job = job.but({"receivers.positions": lattice, "output.segy": "shots.sgy"})
    done = job.call(
        status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    assert "File too large" in done.stderr
    assert sorted(os.listdir()) == ["job.toml", "model.npy"]


def test_a_full_disk_exits_1_and_leaves_nothing(job):
    os.mkdir("disk")
    mount = "mount -t tmpfs -o size=200k none disk"
    if not shutil.which("unshare") or subprocess.call(["unshare", "-rm", "sh", "-c", mount]):
        pytest.skip("cannot mount a small disk")
    command = shlex.join(
        job.but({"snapshots.stride": 1, "snapshots.interval": 0.01}).command("-o", "disk/job.h5")
    )
    script = f"{mount} && {command}; echo $?; ls -A disk"
    done = subprocess.run(["unshare", "-rm", "sh", "-c", script], capture_output=True, text=True)
    assert done.stdout == "1\n"
    assert "No space left on device" in done.stderr


def test_info_and_plot(job):
    job.call()
    info = call("kiln", "info", "job.h5").stdout
    assert "float32 [shot: 2, receiver: 2, time: 126] in Pa" in info
    assert load("job.h5")["config"].decode() in info
    assert "cannot read" in call("kiln", "info", "job.toml", status=2).stderr
    subprocess.run([sys.executable, ROOT / "scripts/plot", "job.h5"], check=True)
    assert Path("job.png").read_bytes().startswith(b"\x89PNG")
