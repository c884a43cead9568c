"""The front end that all tools share."""

import os
import pty
import resource
import subprocess
import tomllib
from pathlib import Path

import numpy as np
import pytest
from harness import BIN, ROOT, call, load

TOOLS = sorted(f"kiln-{folder.name}" for folder in (ROOT / "configs").iterdir())


@pytest.mark.parametrize("tool", TOOLS)
def test_help_version_and_bad_usage(tool):
    assert "--shard" in call(tool, "--help").stdout
    assert call(tool, "--version").stdout.startswith(f"{tool} 0.")
    Path("example.toml").write_text(call(tool, "--example").stdout)
    for arguments in (
        ["--nonsense"],
        ["--backend", "tpu"],
        ["--threads", "0"],
        ["--shard", "2/2"],
        ["--set", "seed"],
    ):
        assert arguments[0] in call(tool, "example.toml", *arguments, status=2).stderr
    assert "--example" in call(tool, status=2).stderr
    assert "absent.toml" in call(tool, "absent.toml", status=2).stderr


@pytest.mark.parametrize("tool", TOOLS)
def test_the_example_is_checked_without_writing_and_then_runs(tool, backend):
    Path("example.toml").write_text(call(tool, "--example").stdout)
    plan = call(tool, "example.toml", "--check", "--backend", backend).stdout
    assert all(label in plan for label in ("host memory", "GPU memory", "output"))
    assert os.listdir() == ["example.toml"]
    done = call(tool, "example.toml", "--backend", backend)
    assert ("GPU" if backend == "cuda" else "CPU") in done.stderr
    result = load("example.h5")
    assert result["@tool"] == tool
    assert "seed" in tomllib.loads(result["config"].decode())


def test_the_ultrasound_example_focuses_where_it_says(backend):
    call("kiln-wave", ROOT / "configs/wave/ultrasound.toml", "--backend", backend)
    result = load("ultrasound.h5")
    loudest = result["traces"].max(-1).argmax(-1)
    np.testing.assert_allclose(result["receiver_position"][0, loudest, 0], [0, 4e-3], atol=2e-4)


def test_paths_are_relative_to_the_config_or_on_the_command_line_to_the_folder(small_wave):
    os.mkdir("configs")
    np.save("configs/model.npy", np.full((17, 13, 21), 1600))
    np.save("model.npy", np.full((17, 13, 21), 1700))
    config = small_wave.but({"model.velocity": "model.npy"}).write("configs/shot.v2.toml")
    assert "1600 to 1600" in call("kiln-wave", config, "--check").stdout
    assert "1700 to 1700" in call("kiln-wave", "--set", "model.velocity=model.npy", config).stdout
    assert Path("shot.v2.h5").exists()


def test_a_config_saved_on_windows(small_wave):
    text = Path(small_wave.write()).read_text()
    Path("job.toml").write_text("\ufeff# café\n" + text, newline="\r\n")
    call("kiln-wave", "job.toml", "--check")
    Path("job.toml").write_text(text, encoding="utf-16")
    assert "UTF-16" in call("kiln-wave", "job.toml", status=2).stderr
    Path("job.toml").write_text("\n\n[grid\n")
    assert "job.toml:3: not valid TOML" in call("kiln-wave", "job.toml", status=2).stderr


def test_common_slips_are_named(small_wave):
    config = small_wave.write()
    assert "result is HDF5" in call("kiln-wave", config, "-o", "shots.SGY", status=2).stderr
    assert "another tool" in call("kiln-snake", config, status=2).stderr
    assert "kiln-wave" in call("kiln", "wave", config, status=2).stderr
    os.mkdir("images")
    for pattern, hint in [
        ("images", "images/*"),
        (r"images\cell.png", "with /"),
        (r"images\top.png", "with /"),
    ]:
        Path("snake.toml").write_text(f'input.files = ["{pattern}"]')
        assert hint in call("kiln-snake", "snake.toml", status=2).stderr


def test_auto_falls_back_to_the_cpu_and_cuda_does_not(small_wave, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert "GPU" in call("kiln-wave", small_wave.write(), "--backend", "cuda", status=1).stderr
    assert "the CPU" in call("kiln-wave", "job.toml").stderr
    assert call("kiln-wave", "job.toml", "--quiet", "--overwrite").stderr == ""
    assert "GPU 0" not in call("kiln", "devices").stdout


def test_a_job_beyond_a_memory_cap_is_refused(small_wave):
    config = small_wave.but({"grid.nodes": [800, 800, 800]}).write()
    done = call(
        "kiln-wave",
        config,
        "--backend",
        "cpu",
        status=2,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31)),
    )
    assert "only 2 GiB (2147483648 bytes) is available" in done.stderr


def test_a_terminal_gets_a_progress_bar():
    Path("job.toml").write_text("items = 4\nrounds = 10\npause = 0.01")
    screen, terminal = pty.openpty()
    subprocess.run([BIN / "kiln-tally", "job.toml"], stderr=terminal, check=True)
    shown = os.read(screen, 10_000).decode()
    assert "[#" in shown or "[-" in shown
    assert "items/s" in shown
    assert "left" in shown
