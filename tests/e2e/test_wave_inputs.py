"""Models, positions and wavelets in every format, and what is refused."""

import re
from pathlib import Path

import h5py
import numpy as np
import pytest
from wave_truth import ricker, rough_model

MODEL = rough_model([21, 13, 17]).round()


@pytest.fixture
def backend():
    """Inputs are read before a backend matters."""
    return "cpu"


def assert_reads_as(job, velocity, model=MODEL, changes=None):
    """Against plain little-endian floats, as [z, y, x]."""
    np.broadcast_to(model, MODEL.shape).astype("<f4").tofile("plain.bin")
    plain = {"file": "plain.bin", "shape": MODEL.shape, "axes": "zyx"}
    expected = job.run({"model.velocity": plain})["traces"]
    actual = job.run({"model.velocity": velocity} | (changes or {}))["traces"]
    np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("dtype", ["<f4", ">f4", "<f8", ">f8", "<i2", ">u2", "<i8", "<f2"])
@pytest.mark.parametrize("order", "CF")
def test_npy_of_any_type_and_order(small_wave, dtype, order):
    np.save("model.npy", MODEL.astype(dtype, order=order))
    assert_reads_as(small_wave, "model.npy", MODEL.astype(dtype), {"grid.nodes": None})


@pytest.mark.parametrize("axes", ["xyz", "yzx", "xz", "zx", "zy", "z"])
def test_axes_and_repetition(small_wave, axes):
    model = MODEL[tuple(slice(None if axis in axes else 1) for axis in "zyx")]
    stored = np.einsum(f"zyx->{axes}", model)
    stored.astype(">f8").tofile("model.bin")
    raw = {"file": "model.bin", "shape": stored.shape, "dtype": ">f8", "axes": axes}
    assert_reads_as(small_wave, raw, model)


def test_axes_are_x_y_and_z(small_wave):
    # Sound is faster along a slab at the source's x, so it reaches the receiver in that slab first.
    model = np.full(MODEL.shape, 1500.0)
    model[:, :, :8] = 4000
    np.save("model.npy", model)
    places = {
        "source.positions": [[30, 10, 80]],
        "receivers.positions": [[30, 120, 80], [140, 10, 80]],
    }
    result = small_wave.run({"model.velocity": "model.npy"} | places)
    arrivals = result["time"][result["traces"][0].argmax(-1)] - 0.1
    np.testing.assert_allclose(arrivals, [110 / 4000, 45 / 4000 + 65 / 1500], atol=0.006)


def test_hdf5_and_matlab(small_wave):
    with h5py.File("model.mat", "w", userblock_size=512) as file:
        file.create_dataset("group/vp", data=MODEL / 1024, compression="gzip")
    assert_reads_as(small_wave, {"file": "model.mat", "scale": 1024})
    with h5py.File("model.mat", "a") as file:
        file["vs"] = MODEL / 2
    assert "/group/vp, /vs" in small_wave.refusal({"model.velocity": "model.mat"})
    assert_reads_as(small_wave, {"file": "model.mat", "dataset": "/vs", "scale": 2})


def test_netcdf_with_named_axes_and_packed_values(small_wave):
    pytest.importorskip("netCDF4")
    xarray = pytest.importorskip("xarray")
    data = xarray.Dataset({"vp": (("x", "y", "z"), MODEL.T.copy())}, {"z": np.arange(17)})
    packing = {"vp": {"dtype": "i2", "scale_factor": 0.5, "add_offset": 3000, "_FillValue": 32000}}
    data.to_netcdf("model.nc", engine="netcdf4", encoding=packing)
    assert_reads_as(small_wave, "model.nc")
    data["vp"][3, 2, 1] = np.nan
    data.to_netcdf("holed.nc", engine="netcdf4", encoding=packing)
    assert "(x 3, y 2, z 1) is NaN" in small_wave.refusal({"model.velocity": "holed.nc"})


def save_netcdf(values, attributes=None, **coordinates):
    """The model as [x, y, z], with each coordinate as (values, attributes), or None."""
    pytest.importorskip("netCDF4")
    xarray = pytest.importorskip("xarray")
    given = {name: (name, *rest) for name, rest in coordinates.items() if rest}
    data = xarray.Dataset({"vp": (list(coordinates), values.T, attributes)}, given)
    data.to_netcdf("model.nc", engine="netcdf4")
    return "model.nc"


DEPTHS = np.arange(17) * 10.0


def test_netcdf_axes_by_other_names(small_wave):
    assert_reads_as(small_wave, save_netcdf(MODEL, x=None, y=None, depth=None))
    assert_reads_as(small_wave, save_netcdf(MODEL, easting=None, northing=None, level=None))
    name = save_netcdf(MODEL, inline=None, crossline=None, depth=None)
    assert "(inline, crossline, depth), so it needs axes" in small_wave.refusal(
        {"model.velocity": name}
    )


@pytest.mark.parametrize(
    ("name", "coordinate", "upside_down"),
    [
        ("depth", (DEPTHS[::-1] / 1000, {"units": "km"}), True),
        ("z", (DEPTHS[::-1], {"positive": "down"}), True),
        ("z", (-DEPTHS, {"positive": "up"}), False),
        ("elevation", (DEPTHS, {}), True),
    ],
)
def test_netcdf_coordinates_say_which_way_is_down(small_wave, name, coordinate, upside_down):
    stored = MODEL[:: -1 if upside_down else 1, ::-1]
    north_first = (np.arange(13)[::-1] * 10.0, {})
    assert_reads_as(small_wave, save_netcdf(stored, x=None, y=north_first, **{name: coordinate}))


def test_netcdf_that_is_ambiguous_or_contradicts_the_config(small_wave):
    def refusal(z, attributes=None):
        name = save_netcdf(MODEL[::-1], attributes, x=None, y=None, z=(z, {}))
        return small_wave.refusal({"model.velocity": name})

    assert "in ft/s" in refusal(DEPTHS, {"units": "ft/s"})
    assert "not evenly spaced" in refusal(DEPTHS**2)
    assert "20 m apart along z" in refusal(2 * DEPTHS)
    assert 'flip = "z"' in refusal(DEPTHS[::-1])
    assert_reads_as(small_wave, {"file": "model.nc", "flip": "z"})


def test_formats_that_are_not_read_are_named(small_wave):
    io = pytest.importorskip("scipy.io")
    np.savez("model.npz", MODEL)
    io.savemat("model.mat", {"vp": MODEL})
    with io.netcdf_file("model.nc", "w") as file:
        file.createDimension("z", 17)
    for name, advice in [("npz", "numpy.save"), ("mat", "-v7.3"), ("nc", "netCDF-3")]:
        assert advice in small_wave.refusal({"model.velocity": f"model.{name}"})
        assert advice in small_wave.refusal({"receivers.positions": f"model.{name}"})


def with_wavelet(job, interval=0.004):
    wavelet = {"file": "wavelet.csv", "sample_interval": interval}
    return job.but({"source.wavelet": wavelet, "source.frequency": None})


def test_a_wavelets_times_are_followed(small_wave):
    times = np.arange(-25, 26) * 0.004 + 0.12
    samples = ricker(times - 0.12)
    np.savetxt("wavelet.csv", samples)
    expected = with_wavelet(small_wave).run({"source.delay": 0.02})["traces"]
    table = np.c_[(1000 * times).round(), samples]
    np.savetxt("wavelet.csv", table, delimiter=",", header="time (ms),amplitude")
    np.testing.assert_array_equal(with_wavelet(small_wave).run()["traces"], expected)
    assert "0.004 s apart" in with_wavelet(small_wave, 0.002).refusal()


def test_a_file_wavelet_may_be_no_more_wrong_than_rickers_at_its_limit(small_wave):
    def error(plan):
        return float(re.search(r"([\d.]+)% after 5 wavelengths", plan.stdout)[1])

    at_limit = error(small_wave.but({"source.frequency": 25}).call("--check"))
    job, times = with_wavelet(small_wave, 0.001), np.arange(-200, 200) * 0.001
    np.savetxt("wavelet.csv", ricker(times, 24.9))
    job.call("--check")
    np.savetxt("wavelet.csv", ricker(times, 12) + 0.3 * ricker(times, 70))
    assert error(job.but({"grid.allow_dispersion": True}).call("--check")) > 10
    spacing = float(re.search(r"a spacing of at most ([\d.]+)", job.refusal())[1])
    finer = job.but({"grid.spacing": spacing, "grid.nodes": [81, 41, 61]})
    assert at_limit / 2 < error(finer.call("--check")) < 1.11 * at_limit


def test_layers(small_wave):
    layers = [{"top": -5, "value": 1500}, {"top": 40, "value": 2500}, {"top": 95, "value": 1800}]
    profile = np.repeat([1500, 2500, 1800], [4, 6, 7])
    assert_reads_as(small_wave, {"layers": layers}, profile[:, None, None])


def test_positions_from_a_lattice_a_spreadsheet_and_an_array(small_wave):
    positions = [[x, y, 20.5] for y in (5, 30.25) for x in (10, 35, 60)]
    rows = "".join(f"R;{z};{x};{y}\r\n".replace(".", ",") for x, y, z in positions)
    Path("récepteurs 1.csv").write_text(f"\ufeffLine 1\r\n\r\nname;Z;X;Y\r\n{rows};;;\r\n")
    np.save("positions.npy", np.asfortranarray(positions))
    lattice = {"start": [10, 5, 20.5], "step": [25, 25.25, 0], "count": [3, 2, 1]}
    for form in (lattice, {"file": "récepteurs 1.csv"}, "positions.npy"):
        result = small_wave.run({"receivers.positions": form})
        np.testing.assert_array_equal(result["receiver_position"], [positions])


def test_receivers_that_move_with_the_source_and_leave_the_model(small_wave):
    job = small_wave.but(
        {
            "source.positions": [[50, 60, 40], [150, 60, 40]],
            "receivers.positions": [[80, 0, 5], [-30, 10, 0]],
            "receivers.relative": True,
        }
    )
    assert "receiver 0 of shot 1 at (230, 60, 45) is outside" in job.refusal()
    result = job.run({"receivers.outside": "drop"})
    expected = [[[130, 60, 45], [20, 70, 40]], [[230, 60, 45], [120, 70, 40]]]
    np.testing.assert_array_equal(result["receiver_position"], expected)
    assert np.isnan(result["traces"][1, 0]).all()
    alone = small_wave.run(
        {"source.positions": [[150, 60, 40]], "receivers.positions": [[120, 70, 40]]}
    )
    np.testing.assert_array_equal(result["traces"][1, 1], alone["traces"][0, 0])


def test_delays_from_a_file(small_wave):
    job = small_wave.but(
        {"source.positions": [[50, 60, 40], [70, 60, 40]], "source.simultaneous": True}
    )
    delays = [[0.1, 0.12], [0.13, 0.1], [0.1, 0.1]]
    np.save("delays.npy", np.asfortranarray(delays))
    inline = job.run({"source.delay": delays})["traces"]
    np.testing.assert_array_equal(job.run({"source.delay": "delays.npy"})["traces"], inline)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"grid.ordr": 4}, "unknown key grid.ordr; the nearest is grid.order"),
        ({"grid.order": 6}, "grid.order = 6: must be 2, 4 or 8"),
        ({"grid.nodes": None}, "grid.nodes is missing"),
        ({"grid.nodes": [21, 13]}, "list of 3"),
        ({"grid.nodes": [10**6, 1, 1]}, "from 1 to 100000"),
        ({"grid.spacing": [10, 0, 10]}, "grid.spacing[1] = 0"),
        ({"task": "inverse"}, 'must be one of "forward"'),
        ({"observed.file": "data.h5"}, 'needs task = "gradient"'),
        ({"model.velocity": "absent.npy"}, "absent.npy"),
        ({"model.velocity": {"layers": [{"top": 5, "value": 1500}]}}, "first layer"),
        ({"model.velocity": 2.0}, "km/s"),
        ({"model.velocity": {"layers": [{"top": 0, "value": 1.5}]}}, "multiply them by 1000"),
        ({"source.wavelet": "w.csv"}, '{ file = "w.csv", sample_interval'),
        ({"time.duration": 1e9}, "limit"),
        ({"time.sample_interval": 1e-12}, "limit"),
        ({"boundary.width": 2}, "from 4 to"),
        ({"source.frequency": None}, "source.frequency is missing"),
        ({"source.frequency": 1e-9}, "source.wavelet"),
        ({"source.delay": 100}, "far outside"),
        ({"source.delay": [0.1]}, "simultaneous"),
        ({"source.amplitude": 1e300}, "float32"),
        ({"source.positions": [1, 2, 3]}, "[[x, y, z]]"),
        (
            {"receivers.positions": {"start": [0, 0, 0], "step": [1, 1, 1], "count": [10**7] * 3}},
            "at most",
        ),
        (
            {"snapshots": {"times": [0.1], "interval": 0.1}},
            "snapshots.interval = 0.1: this key has no meaning",
        ),
        ({"snapshots.times": [0.3]}, "time.duration"),
        ({"output.arrays": []}, "neither traces nor snapshots"),
        ({"output.arrays": ["gradient"]}, "output.arrays[0]"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_configs_name_their_cause(small_wave, changes, cause):
    assert cause in small_wave.refusal(changes)


def test_a_model_of_another_size_than_the_grid_is_refused(small_wave):
    np.save("model.npy", MODEL.T)
    assert "17 nodes along x" in small_wave.refusal({"model.velocity": "model.npy"})
    np.save("model.npy", MODEL[0])
    assert "needs axes" in small_wave.refusal({"model.velocity": "model.npy"})


def test_the_summary_tells_what_spoils_the_traces(small_wave):
    clean = small_wave.call("--check").stdout
    spoilt = (
        small_wave.but(
            {
                "time.sample_interval": 0.02,
                "time.correction": False,
                "boundary.kind": "sponge",
                "receivers.positions": [[150.0, 60.0, 70.0], [900.0, 0.0, 0.0]],
                "receivers.outside": "drop",
            }
        )
        .call("--check")
        .stdout
    )
    for words in ("aliases", "uncorrected", "echoes", "1 trace outside the model"):
        assert words in spoilt
        assert words not in clean
