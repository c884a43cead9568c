"""Image formats, batches and side files."""

import importlib
import json
import os
import warnings
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from cluster_checks import check_on_clusters
from harness import ROOT, call, load
from PIL import Image
from snake_truth import Snake, box, disc, iou, labels_of, noisy, polygons, star

TRUTH = star(150)[20:, :]
# Levels 1000 and 1010, which a read at 8 bits would lose.
DEEP = np.uint16(1000 + 10 * TRUTH + np.random.default_rng(0).integers(-6, 7, TRUTH.shape))
NOISE = np.random.default_rng(1).integers(0, 2000, TRUTH.shape, np.uint16)


@pytest.fixture
def snake(backend):
    return Snake(backend)


def batch(snake, *patterns):
    return snake.but({"input.file": None, "input.files": list(patterns)})


def independent_pages(path):
    """As [y, x, channel], with palettes looked up and white as the highest value."""
    if path.suffix.startswith(".tif"):
        with tifffile.TiffFile(path) as file:
            for page in file.pages:
                values = page.asarray()
                if page.axes.startswith("S"):
                    values = np.moveaxis(values, 0, -1)
                if page.photometric == tifffile.PHOTOMETRIC.PALETTE:
                    values = page.colormap.T[values]
                if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
                    values = 2**page.bitspersample - 1 - values.astype(int)
                yield np.atleast_3d(values)
    elif path.suffix == ".png":
        yield np.atleast_3d(pytest.importorskip("imagecodecs").png_decode(path.read_bytes()))
    else:
        yield np.atleast_3d(Image.open(path))


def test_outside_images_read_as_independent_readers_give_them(reference_data, report):
    pytest.importorskip("imagecodecs")
    suffixes = {".png", ".pgm", ".tif", ".tiff"}
    paths = [path for path in (reference_data / "images").rglob("*") if path.suffix in suffixes]
    assert paths
    for path in paths:
        expected = []
        for page in independent_pages(path):
            shown = page[..., -1:] > 0 if page.shape[-1] in (2, 4) else True
            expected.append(np.moveaxis(np.where(shown, page.astype(float), np.nan), -1, 0).ravel())
        call("kiln-dump-image", path, "values.f64")
        np.testing.assert_array_equal(
            np.fromfile("values.f64"), np.concatenate(expected), path.name
        )
    report("files", len(paths))


def assert_all_like_the_first(result, count):
    assert iou(labels_of(result), TRUTH) > 0.95
    assert len(result["objects/mean"]) == count
    for image, path in enumerate(result["images/path"]):
        np.testing.assert_array_equal(labels_of(result, image), labels_of(result), err_msg=path)
        assert result["objects/mean"][image] == result["objects/mean"][0], path


def test_every_format_gives_the_same_object(snake):
    os.mkdir("in")
    np.save("in/a.npy", DEEP)
    np.save("in/fortran.npy", np.asfortranarray(DEEP))
    Image.fromarray(DEEP).save("in/deep.png")
    Path("in/binary.pgm").write_bytes(b"P5\n# note\n150 130\n1023\n" + DEEP.astype(">u2").tobytes())
    np.savetxt("in/text.pgm", DEEP, "%d", newline="\r\n", header="P2 150 130 1023", comments="")
    with h5py.File("in/plain.h5", "w") as file:
        file.create_dataset("scan/image", data=DEEP, compression="gzip")
    tifffile.imwrite("in/strips.tif", DEEP, rowsperstrip=7, compression="zlib", predictor=True)
    tifffile.imwrite("in/tiles.tif", DEEP, tile=(48, 64))
    tifffile.imwrite("in/big.tif", DEEP, bigtiff=True, byteorder=">", tile=(16, 16))
    tifffile.imwrite("in/signed.tif", DEEP.astype(np.int32))
    tifffile.imwrite("in/white.tif", 65535 - DEEP, photometric="miniswhite")
    tifffile.imwrite("in/grey.tif", np.dstack([DEEP] * 3), photometric="rgb")
    with tifffile.TiffWriter("in/pyramid.tif") as file:
        file.write(DEEP)
        file.write(DEEP[::2, ::2], subfiletype=1)
    assert_all_like_the_first(batch(snake, "in/*").run(), 13)


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_grey_pngs_with_every_filter(dtype):
    imagecodecs = pytest.importorskip("imagecodecs")
    values = np.random.default_rng(2).integers(0, np.iinfo(dtype).max, (130, 151), dtype, True)
    for name in ("NONE", "SUB", "UP", "AVG", "PAETH"):
        encoded = imagecodecs.png_encode(values, filter=imagecodecs.PNG.FILTER[name])
        Path("grey.png").write_bytes(encoded)
        call("kiln-dump-image", "grey.png", "values.f64")
        np.testing.assert_array_equal(np.fromfile("values.f64"), values.ravel(), name)


def test_a_damaged_tile_size_is_refused(snake):
    tifffile.imwrite("tiles.tif", DEEP, tile=(16, 16))
    with tifffile.TiffFile("tiles.tif", mode="r+") as file:
        file.pages[0].tags["TileWidth"].overwrite(2**29 + 16)
    assert "far larger than the image" in snake.refusal({"input.file": "tiles.tif"})


def test_a_channel_is_chosen_from_any_layout(snake):
    bands = np.stack([NOISE, DEEP, NOISE])
    tifffile.imwrite("planar.tif", bands, photometric="rgb", planarconfig="separate", tile=(32, 48))
    tifffile.imwrite("together.tif", np.dstack(bands), photometric="rgb")
    np.save("colour.npy", np.dstack(bands))
    assert_all_like_the_first(batch(snake, "*.tif", "*.npy").run({"input.channel": 1}), 3)


@pytest.mark.parametrize("channels", [2, 4, 5])
def test_the_channels_of_an_array_are_neither_columns_nor_alpha(channels):
    sparse = np.uint16(NOISE > 1000)
    np.save("image.npy", np.dstack([DEEP] + [sparse] * (channels - 1)))
    assert f"{channels} channels" in Snake("cpu").refusal()
    assert_all_like_the_first(Snake("cpu").run({"input.channel": 0}), 1)


@pytest.mark.parametrize(
    ("kind", "axes", "pages"),
    [("imagej", "TCYX", [1, 3, 5]), ("ome", "ZCYX", [1, 3, 5]), ("ome", "CTYX", [3, 4, 5])],
)
def test_a_channel_is_chosen_from_a_hyperstack(kind, axes, pages):
    stack = np.moveaxis(np.array([[NOISE] * 3, [DEEP] * 3]), 0, axes.index("C"))
    tifffile.imwrite("stack.tif", stack, metadata={"axes": axes}, **{kind: True})
    job = Snake("cpu", {"input.file": "stack.tif"})
    assert "2 channels" in job.refusal({"input.channel": 2})
    result = job.run({"input.channel": 1})
    assert list(result["images/page"]) == pages
    assert_all_like_the_first(result, 3)
    assert list(job.run()["images/page"]) == list(range(6))


def test_a_jpeg_is_refused_by_name():
    Image.fromarray(np.uint8(TRUTH)).save("photo.jpg")
    assert "JPEG" in Snake("cpu").refusal({"input.file": "photo.jpg"})


def test_check_counts_the_labels_and_says_what_is_left_out():
    np.save("a.npy", np.zeros((3, 1024, 1024), np.uint8))
    Path("b.npy").touch()
    job = batch(Snake("cpu"), "?.npy")
    assert "b.npy: it is empty" in job.call("--check").stdout
    assert "(3 MiB of arrays" in job.call("--check").stdout
    assert "(12 MiB of arrays" in job.but({"snake.objects": "all"}).call("--check").stdout
    assert " B of arrays" in job.but({"output.labels": False}).call("--check").stdout


def test_a_palette_is_looked_up(snake):
    greys = np.uint8(DEEP - 900)
    order = np.random.default_rng(0).permutation(256).astype(np.uint8)
    picture = Image.fromarray(np.argsort(order).astype(np.uint8)[greys])
    picture.putpalette(np.repeat(order, 3).tobytes())
    np.save("a.npy", greys)
    picture.save("b.png")
    assert_all_like_the_first(batch(snake, "a.npy", "b.png").run(), 2)


def test_colour_gives_luminance_and_alpha_0_is_no_data(snake):
    pixels = np.uint8(np.where(TRUTH[..., None], [200, 100, 50, 255], [10, 10, 10, 128]))
    pixels[:70, :, 3] = 0
    Image.fromarray(pixels).save("colour.png")
    result = snake.run({"input.file": "colour.png"})
    assert iou(labels_of(result), TRUTH & (pixels[..., 3] > 0)) > 0.99
    np.testing.assert_allclose(result["objects/mean"], 117.65, rtol=0.01)


def test_stacks_are_batches_and_files_are_in_natural_order(snake):
    truths = [box((40, 50), 5 + i, 8, 30, 20 + i) for i in range(7)]
    frames = np.uint8(truths)
    tifffile.imwrite("frame2.tif", frames[:3], photometric="minisblack")
    with h5py.File("frame9.h5", "w") as file:
        file["image"], file["other"] = frames[3:6], frames
    np.save("frame10.npy", frames[6])
    result = batch(snake, "frame*").run({"input.dataset": "/image"})
    assert list(result["images/page"]) == [0, 1, 2, 0, 1, 2, 0]
    assert list(result["objects/image"]) == list(range(7))
    for image, truth in enumerate(truths):
        np.testing.assert_array_equal(labels_of(result, image), truth)


def test_frames_that_imagej_left_unlisted_are_not_lost_in_silence():
    frames = np.stack([DEEP] * 3)
    tifffile.imwrite("stack.tif", frames, imagej=True, truncate=True, metadata={"axes": "TYX"})
    assert "3 frames" in Snake("cpu").refusal({"input.file": "stack.tif"})
    tifffile.imwrite("stack.tif", frames, imagej=True, metadata={"axes": "TYX"})
    assert_all_like_the_first(Snake("cpu").run({"input.file": "stack.tif"}), 3)


def test_unreadable_files_are_reported_and_the_rest_kept(snake):
    for name in ("0.png", "1.png", "5.png"):
        Image.fromarray(DEEP).save(name)
    tifffile.imwrite("4.tif", DEEP)
    for name in ("1.png", "4.tif"):
        os.truncate(name, 3000)
    Path("2.png").write_text("not an image")
    Path("3.png").touch()
    done = batch(snake, "?.*").but({"output.overlay": "seen"}).call(status=3)
    result = load("job.h5")
    assert [status == b"ok" for status in result["images/status"]] == [1, 0, 0, 0, 0, 1]
    assert list(result["objects/image"]) == [0, 5]
    assert all(name in done.stdout + done.stderr for name in ("1.png", "2.png", "3.png", "4.tif"))
    assert sorted(os.listdir("seen")) == ["0.png", "5.png"]
    os.remove("job.h5")
    for name in ("1.png", "2.png", "4.tif"):
        assert name in snake.refusal({"input.file": name})


def test_overlays_show_the_contour_and_never_replace_an_input(snake):
    for folder in ("in/a", "in/b"):
        os.makedirs(folder)
        Image.fromarray(DEEP).save(f"{folder}/frame.png")
    job = batch(snake, "in/*/*.png")
    assert "input" in job.refusal({"output.overlay": "in"}, "--overwrite")
    inside = labels_of(job.run({"output.overlay": "seen/"})) > 0
    drawn = np.array(Image.open("seen/b/frame.png")).astype(int)
    coloured = drawn[..., 0] != drawn[..., 2]
    assert not coloured[~inside].any()
    assert coloured[inside & ~np.roll(inside, 1, 1)].all()
    assert drawn[inside & ~coloured].mean() > drawn[~inside].mean() + 50


def twice_area(ring):
    x, y = (np.array(ring) - ring[0]).T
    return x[:-1] @ y[1:] - x[1:] @ y[:-1]


@pytest.mark.parametrize(("raster_type", "shift"), [(1, 0), (2, 0.5)])
def test_geojson_is_in_the_map_coordinates_of_a_geotiff(snake, raster_type, shift):
    shape = (160, 200)
    image = np.float32(noisy(disc(shape, 90, 80, 60) & ~disc(shape, 90, 80, 25), "4"))
    image[:, 180:] = -9999
    keys = [1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, raster_type, 3072, 0, 1, 32631]
    tags = [
        (33550, "d", 3, (10, 20, 0)),
        (33922, "d", 6, (0, 0, 0, 500_000, 4_600_000, 0)),
        (34735, "H", len(keys), keys),
        (42113, "s", 0, "-9999"),
    ]
    tifffile.imwrite("map.tif", image, extratags=tags)
    result = snake.run(
        {"input.file": "map.tif", "snake.objects": "all", "output.geojson": "o.json"}
    )
    written = json.loads(Path("o.json").read_text())
    assert written["crs"]["properties"]["name"] == "urn:ogc:def:crs:EPSG::32631"
    ring, hole = written["features"]
    assert (ring["properties"]["parent"], hole["properties"]["parent"]) == (0, 1)
    outer, inner = ring["geometry"]["coordinates"]
    assert outer[0] == outer[-1]
    assert twice_area(outer) > 0 > twice_area(inner)
    expected = [500_000, 4_600_000] + (polygons(result)[0] - shift) * [10, -20]
    assert sorted(outer[1:]) == sorted(expected.tolist())


def test_a_batch_of_ten_thousand():
    result = Snake("cpu").on(np.zeros((10_000, 2, 2), np.uint8), {"output.labels": False})
    assert list(result["images/status"]) == [b"ok"] * 10_000


def test_a_thousand_label_images_keep_their_axes_in_a_merge():
    np.save("image.npy", np.zeros((1000, 2, 5), np.uint8))
    for shard in ("0/2", "1/2"):
        Snake("cpu").call("--shard", shard)
    call("kiln", "merge", "job.0-of-2.h5", "job.1-of-2.h5", "-o", "job.h5")
    with h5py.File("job.h5") as result:
        axes = [axis[0].name for axis in result["labels/999/label"].dims]
    assert axes == ["/labels/999/y", "/labels/999/x"]


def test_labels_can_be_left_out(snake):
    for changes in ({"output.labels": False}, {"output.arrays": []}):
        result = snake.on(DEEP, changes)
        assert len(result["objects/area"]) == 1
        assert not any(name.startswith("labels") for name in result)


@pytest.mark.parametrize("engine", ["netcdf4", "h5netcdf"])
@pytest.mark.parametrize("image", [DEEP, NOISE], ids=["an object", "none"])
def test_xarray_opens_the_result(engine, image):
    pytest.importorskip({"netcdf4": "netCDF4"}.get(engine, engine))
    Snake("cpu").on(np.stack([image, image]))
    with warnings.catch_warnings(action="error", category=UserWarning):
        tree = pytest.importorskip("xarray").open_datatree("job.h5", engine=engine)
    assert tree["labels/1/label"].dims == ("y", "x")
    assert tree["contours/vertices"].dims == ("vertex", "xy")
    assert tree["labels/1/label"].sum() * 2 == tree["objects/area"].sum()


@pytest.mark.parametrize(
    ("name", "outer", "holes"), [("star", 1, 0), ("speckle", 1, 0), ("cells", 12, 4)]
)
def test_the_examples_find_what_is_there_and_can_be_drawn(backend, name, outer, holes):
    call("kiln-snake", ROOT / f"configs/snake/{name}.toml", "--backend", backend)
    parents = load(f"{name}.h5")["objects/parent"]
    assert (np.sum(parents == 0), np.sum(parents > 0)) == (outer, holes)
    call(ROOT / "scripts/plot", f"{name}.h5")
    assert np.array(Image.open(f"{name}.png")).std() > 10


def test_the_plot_shows_each_image_while_it_is_there(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    draw = importlib.import_module("plots.snake").draw
    Image.fromarray(DEEP).save("in0.png")
    tifffile.imwrite("in1.tif", np.stack([NOISE, DEEP]))
    np.save("in2.npy", np.stack([NOISE, DEEP]))
    with h5py.File("in3.h5", "w") as file:
        file["frame"] = DEEP
    Path("job.toml").write_text('input.files = ["in*"]')
    call("kiln-snake", "job.toml", "--backend", "cpu")
    with h5py.File("job.h5") as result:
        for axes in draw(result, [0, 2, 4, 5]).axes:
            np.testing.assert_array_equal(axes.images[0].get_array(), DEEP)
        os.remove("in0.png")
        assert iou(~draw(result, [0]).axes[0].images[0].get_array().mask, TRUTH) > 0.95


def test_kills_shards_and_mpi_change_nothing(snake):
    on_gpu = snake.backend == "cuda"
    for i, image in enumerate([*(noisy(star(96 + 8 * i), "1", i) for i in range(6)), NOISE]):
        np.save(f"frames{2 * i}.npy", np.stack([image] * (1200 if on_gpu else 60)))
    Path("frames3.npy").write_text("damaged")
    check_on_clusters(batch(snake, "frames*.npy").but({"output.labels": not on_gpu}))
