"""Runs the executables, and reads what they write."""

import functools
import json
import os
import subprocess
from pathlib import Path

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("KILN_BIN", ROOT / "build/bin")).resolve()


@functools.cache
def has_gpu():
    return "GPU 0" in subprocess.check_output([BIN / "kiln", "devices"], text=True)


def toml_value(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{k} = {toml_value(v)}" for k, v in value.items()) + " }"
    if isinstance(value, list | tuple | np.ndarray):
        return "[" + ", ".join(map(toml_value, value)) + "]"
    if isinstance(value, np.generic):
        value = value.item()
    return json.dumps(str(value) if isinstance(value, Path) else value, ensure_ascii=False)


def call(program, *arguments, status=0, **options):
    """Runs a program and checks its exit status, unless that is None."""
    done = subprocess.run(
        [BIN / program, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=900,
        **options,
    )
    assert status is None or done.returncode == status, done.stdout + done.stderr
    return done


def load(path):
    """A result's datasets by path, and its root attributes by '@name'."""
    with h5py.File(path) as file:
        result = {f"@{name}": value for name, value in file.attrs.items()}

        def keep(name, item):
            if isinstance(item, h5py.Dataset):
                result[name] = item[()]

        file.visititems(keep)
    return result


def assert_same_arrays(actual, expected, totals_within=0.0):
    """Bit for bit, but for float64 totals where a tolerance is given."""
    with h5py.File(expected) as file:
        summed = {
            name for name in load(expected) if name in file and "summed_over" in file[name].attrs
        }
    actual, expected = load(actual), load(expected)
    assert actual.keys() - {"@slurm_job_id"} == expected.keys() - {"@slurm_job_id"}
    for name, values in expected.items():
        if name in summed and values.dtype == np.float64:
            np.testing.assert_allclose(actual[name], values, rtol=totals_within, err_msg=name)
        elif not name.startswith("@"):
            np.testing.assert_array_equal(actual[name], values, err_msg=name, strict=True)


def relative_error(actual, expected):
    expected = np.asarray(expected, dtype=np.float64)
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


class Job:
    """A tool and a config, given as dotted keys, in the working directory."""

    def __init__(self, tool, backend, settings):
        self.tool, self.backend, self.settings = tool, backend, settings

    def but(self, changes):
        """The same job with other settings. None removes one."""
        settings = {k: v for k, v in (self.settings | changes).items() if v is not None}
        return Job(self.tool, self.backend, settings)

    def write(self, name="job.toml"):
        lines = [f"{key} = {toml_value(value)}\n" for key, value in self.settings.items()]
        Path(name).write_text("".join(lines))
        return name

    def arguments(self, *extra):
        return [self.write(), "--backend", self.backend, *map(str, extra)]

    def command(self, *extra):
        return [str(BIN / self.tool), *self.arguments(*extra)]

    def call(self, *extra, **options):
        return call(self.tool, *self.arguments(*extra), **options)

    def run(self, changes=None, *extra):
        self.but(changes or {}).call("--overwrite", *extra)
        return load("job.h5")

    def refusal(self, changes=None, *extra):
        """The message of a run that exits 2 and writes nothing."""
        job = self.but(changes or {})
        job.write()
        before = set(os.listdir())
        message = job.call(*extra, status=2).stderr
        assert set(os.listdir()) == before
        return message
