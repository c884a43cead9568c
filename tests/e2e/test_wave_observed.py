"""Observed traces, as Kiln and other programs write them."""

import h5py
import numpy as np
import pytest
from harness import load, relative_error
from wave_survey import GRADIENT, model, observe, run_with


@pytest.mark.parametrize("file", ["observed.h5", "observed.sgy"])
def test_geometry_comes_from_the_observed_file(survey_job, file):
    streamer = survey_job.but(
        {
            "boundary.width": 6,
            "receivers.positions": {"start": [20, 0, 5], "step": [30, 0, 0], "count": [7, 1, 1]},
            "receivers.relative": True,
            "receivers.outside": "drop",
        }
    )
    observe(streamer.but({"output.segy": "observed.sgy"}), model(1))
    expected = run_with(streamer.but(GRADIENT), model(2))
    assert np.isnan(expected["traces"]).any()
    result = streamer.but(GRADIENT).run(
        {
            "observed.file": file,
            "source.positions": "observed",
            "receivers.positions": "observed",
            **dict.fromkeys(["receivers.relative", "receivers.outside", "time.duration"]),
            "time.sample_interval": None,
        }
    )
    assert result["misfit"] == pytest.approx(expected["misfit"], rel=1e-5)
    assert relative_error(result["gradient"], expected["gradient"]) < 1e-5


def test_segy_from_the_field_may_be_in_feet_unsorted_and_uneven(observed_job):
    segyio = pytest.importorskip("segyio")
    observed, fields = load("observed.h5"), segyio.TraceField
    pairs = [(shot, i) for i in range(18) for shot in range(2) if shot == 0 or i < 11]
    spec = segyio.spec()
    spec.format, spec.samples, spec.tracecount = 1, np.arange(151) * 2, len(pairs)
    with segyio.create("field.sgy", spec) as file:
        file.bin.update({segyio.BinField.MeasurementSystem: 2})
        for trace, (shot, i) in enumerate(pairs):
            source, group = (
                np.round(position / 0.3048 * 1000).astype(int)
                for position in (
                    observed["source_position"][shot, 0],
                    observed["receiver_position"][shot, i],
                )
            )
            file.trace[trace] = observed["traces"][shot, i]
            file.header[trace] = {
                fields.FieldRecord: 100 + shot,
                fields.SourceGroupScalar: -1000,
                fields.ElevationScalar: -1000,
                fields.SourceX: source[0],
                fields.SourceY: source[1],
                fields.SourceDepth: source[2] + 7000,
                fields.SourceSurfaceElevation: 7000,
                fields.GroupX: group[0],
                fields.GroupY: group[1],
                fields.ReceiverGroupElevation: -group[2],
            }
    with h5py.File("observed.h5", "r+") as file:
        file["traces"][1, 11:] = np.nan
    result = observed_job.run({"observed.file": "field.sgy", "receivers.positions": "observed"})
    assert relative_error(result["gradient"], observed_job.run()["gradient"]) < 1e-3


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"source.positions": [[33.0, 81.0, 12.0]]}, "gives 1 shot, but observed.h5 has 2"),
        (
            {"source.positions": [[33.0, 81.0, 12.0], [255.5, 4.0, 150.0]]},
            "source 0 of shot 1 is at (255.5, 4, 150), but observed.h5 has it at (255.5, 4, 151)",
        ),
        ({"receivers.positions": [[5, 22, 17]]}, "gives 1 receiver, but observed.h5 has 18"),
        (
            {
                "receivers.positions": {
                    "start": [5, 22, 17],
                    "step": [55, 61, 0],
                    "count": [6, 3, 1],
                }
            },
            "receiver 6 of shot 0 is at (5, 83, 17)",
        ),
        ({"time.sample_interval": 0.004}, "sampled every 0.002 s"),
        ({"time.duration": 0.31}, "end at 0.3 s"),
        ({"observed.file": "velocity.npy"}, "HDF5"),
        ({"observed.file": None}, "observed.file"),
        ({"observed.weights": "velocity.npy"}, "does not broadcast to the 2 x 18 x 151"),
        ({"snapshots.interval": 0.1}, 'needs task = "forward"'),
        ({"imaging.filter": False}, 'needs task = "migrate"'),
        ({"task": "forward"}, 'needs task = "gradient" or "migrate"'),
    ],
)
@pytest.mark.parametrize("backend", ["cpu"])
def test_what_does_not_match_is_named(observed_job, changes, words):
    assert words in observed_job.refusal(changes)


@pytest.fixture
def exported(observed_job):
    """Its observed traces are in SEG-Y, which gives all positions."""
    forward = observed_job.but({"task": None, "observed.file": None, "model.velocity": "true.npy"})
    forward.run({"output.segy": "observed.sgy"})
    return observed_job.but(
        {
            "observed.file": "observed.sgy",
            "source.positions": "observed",
            "receivers.positions": "observed",
        }
    )


def test_auxiliary_and_blank_dead_traces_are_left_out(exported, observed_job):
    segyio = pytest.importorskip("segyio")
    fields = segyio.TraceField
    blank = dict.fromkeys([fields.SourceX, fields.SourceY, fields.SourceDepth, fields.GroupX], 0)
    with segyio.open("observed.sgy", "r+", ignore_geometry=True) as file:
        file.header[0] = blank | {fields.TraceIdentificationCode: 2}
        file.header[35] = {fields.TraceIdentificationCode: 4}
        file.trace[35] = np.ones(151, np.float32)
    with h5py.File("observed.h5", "r+") as file:
        file["traces"][0, 0] = file["traces"][1, 17] = np.nan
    expected = observed_job.run()
    assert expected["used_samples"] == 34 * 151
    for job in (exported, observed_job.but({"observed.file": "observed.sgy"})):
        assert relative_error(job.run()["gradient"], expected["gradient"]) < 1e-5


def test_segy_that_cannot_give_the_geometry_is_refused(exported):
    segyio = pytest.importorskip("segyio")
    assert "list the simultaneous sources" in exported.refusal({"source.simultaneous": True})
    segyio.tools.from_array2D("observed.sgy", load("observed.h5")["traces"][0], dt=2000)
    assert "no receiver positions" in exported.refusal()


def test_packed_and_missing_values_and_units_are_heeded(observed_job):
    with h5py.File("observed.h5", "r+") as file:
        file["traces"][0, 2] = np.nan
    expected = observed_job.run()["gradient"]
    with h5py.File("observed.h5", "r+") as file:
        packed = np.nan_to_num(file["traces"][:] / 1e-9, nan=-999999999).astype(np.int32)
        del file["traces"]
        file["traces"] = packed
        file["traces"].attrs.update({"scale_factor": 1e-9, "_FillValue": packed[0, 2, 0]})
    assert relative_error(observed_job.run()["gradient"], expected) < 1e-3
    with h5py.File("observed.h5", "r+") as file:
        file["time"].attrs["units"] = "ms"
    assert "/time is in ms" in observed_job.refusal()


def test_no_data_is_not_a_perfect_fit(observed_job):
    np.save("weights.npy", [0.0])
    done = observed_job.but({"observed.weights": "weights.npy"}).call(status=3)
    assert "no observed sample was used" in done.stdout
