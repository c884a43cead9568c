import os
from pathlib import Path

import pytest
from harness import Job, has_gpu
from mc_support import NORMAL, Sampling
from wave_survey import observed_job, survey_job  # noqa: F401
from wave_truth import UNIFORM


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cuda():
    if not has_gpu():
        pytest.skip("there is no GPU")
    return "cuda"


@pytest.fixture(params=["cpu", "cuda"])
def backend(request):
    return request.getfixturevalue("cuda") if request.param == "cuda" else "cpu"


@pytest.fixture
def wave(backend):
    return Job("kiln-wave", backend, UNIFORM)


@pytest.fixture
def small_wave(backend):
    """For what does not depend on accuracy: a tenth of a second on a CPU."""
    return Job("kiln-wave", backend, UNIFORM).but(
        {
            "grid.nodes": [21, 13, 17],
            "boundary.width": 6,
            "time.duration": 0.25,
            "source.positions": [[52.0, 63.0, 44.0]],
            "receivers.positions": [[150.0, 60.0, 70.0], [181.5, 22.25, 133.0]],
        }
    )


@pytest.fixture(autouse=True)
def model_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("KILN_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture
def normal(backend):
    return Sampling(backend, NORMAL)


@pytest.fixture
def reference_data():
    folder = os.environ.get("KILN_REFERENCE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("KILN_REFERENCE_DATA does not name the outside data")
    return Path(folder)


@pytest.fixture
def report(request):
    """Records a measured figure, which `--junitxml` writes out."""
    return lambda name, value: request.node.user_properties.append((name, float(value)))
