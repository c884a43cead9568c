"""Mistakes that segmentation tools are known to make."""

import numpy as np
import pytest
from scipy.ndimage import uniform_filter
from snake_truth import Snake, box, disc, iou, labels_of, noisy, polygons, star


@pytest.fixture
def snake(backend):
    return Snake(backend)


def assert_no_object(result):
    assert len(result["objects/area"]) == len(result["contours/vertices"]) == 0
    assert not labels_of(result).any()


@pytest.mark.parametrize("sign", [1, -1])
def test_a_disc_in_a_corner_is_the_object(snake, sign):
    truths = [disc((200, 240), x, y, r) for x in (0, 240) for y in (0, 200) for r in (60, 170)]
    result = snake.on(np.stack([sign * noisy(truth, "2").astype(np.int16) for truth in truths]))
    assert min(iou(labels_of(result, i), truth) for i, truth in enumerate(truths)) > 0.97


def test_polarity_chooses_the_side(snake):
    truth = box((120, 160), 0, 0, 50, 120)
    image = noisy(truth, "2")
    assert iou(snake.mask(image, {"snake.polarity": "bright"}), truth) > 0.98
    assert iou(snake.mask(image, {"snake.polarity": "dark"}), ~truth) > 0.98


@pytest.mark.parametrize(
    "corners", [(25, 3, 36, 9), (0, 5, 13, 12), (31, 11, 40, 20), (7, 0, 12, 20), (0, 0, 3, 2)]
)
@pytest.mark.parametrize("objects", [1, "all"])
def test_a_noise_free_box_comes_back_exactly(snake, corners, objects):
    x0, y0, x1, y1 = corners
    truth = box((20, 40), *corners)
    result = snake.on(np.uint8(10 + 200 * truth), {"snake.objects": objects})
    np.testing.assert_array_equal(labels_of(result), truth)
    assert set(map(tuple, polygons(result)[0])) == {(x0, y0), (x1, y0), (x1, y1), (x0, y1)}
    assert (result["images/width"], result["images/height"]) == (40, 20)
    assert (result["objects/mean"], result["objects/variance"]) == (210, 0)
    np.testing.assert_allclose(result["objects/centroid"], [[(x0 + x1) / 2, (y0 + y1) / 2]])


@pytest.mark.parametrize("objects", [1, "all"])
@pytest.mark.parametrize("shape", [(20, 40), (97, 131)])
def test_thin_wide_and_random_boxes_come_back_exactly(snake, shape, objects):
    chance = np.random.default_rng(0)
    truths = [box(shape, 0, 0, shape[1] - 1, 11), box(shape, 14, 13, 17, 14)]
    while len(truths) < 60:
        y0, x0 = corner = chance.integers(1, shape)
        y1, x1 = corner + chance.integers(1, np.where(chance.random(2) < 0.3, 3, shape))
        if min(y1, shape[0]) - y0 + min(x1, shape[1]) - x0 > 4:
            truths.append(box(shape, x0, y0, x1, y1))
    truths = [truth for truth in truths if truth.sum() - truth[1:-1, 1:-1].sum() < sum(shape) - 4]
    result = snake.on(np.uint8(10 + 200 * np.stack(truths)), {"snake.objects": objects})
    for i, truth in enumerate(truths):
        np.testing.assert_array_equal(labels_of(result, i), truth)
    assert set(result["objects/vertex_count"]) == {4}


@pytest.mark.parametrize("noise", ["gaussian", "gaussian-shared", "gamma", "poisson"])
def test_a_noise_free_shape_on_zeros(snake, noise):
    truth = star(200)
    assert iou(snake.mask(np.uint8(255 * truth), {"snake.noise": noise}), truth) > 0.99


@pytest.mark.parametrize("objects", [1, "all"])
@pytest.mark.parametrize("noise", ["gaussian", "gamma"])
def test_images_with_nothing_in_them(snake, noise, objects):
    images = [np.full((50, 70), 9.5), np.zeros((50, 70)), np.full((9, 9), np.nan), np.ones((1, 1))]
    for i, image in enumerate([*images, np.ones((1, 90)), np.ones((90, 1))]):
        np.save(f"{i}.npy", image)
    result = snake.run(
        {
            "input.file": None,
            "input.files": ["?.npy"],
            "snake.noise": noise,
            "snake.objects": objects,
        }
    )
    assert_no_object(result)
    assert list(result["images/status"]) == [b"ok"] * 6
    assert list(result["images/valid_pixels"]) == [3500, 3500, 0, 1, 90, 90]


def pure_noise(kind, shape):
    chance = np.random.default_rng(3)
    if kind == "oversampled speckle":
        fields = uniform_filter(chance.standard_normal((2, *shape)), (1, 1, 3, 3), mode="wrap")
        return "gamma", (fields**2).sum(0)
    return {
        "normal": lambda: ("gaussian", chance.standard_normal(shape)),
        "blurred": lambda: (
            "gaussian-shared",
            uniform_filter(chance.standard_normal(shape), (1, 3, 3)),
        ),
        "speckle": lambda: ("gamma", chance.standard_exponential(shape)),
        "sparse counts": lambda: ("poisson", chance.poisson(0.05, shape)),
        "sparse with gain": lambda: ("poisson", 100 * chance.poisson(0.003, shape)),
        "camera gain": lambda: ("poisson", 12 * chance.poisson(20, shape)),
    }[kind]()


@pytest.mark.parametrize("objects", [1, "all"])
@pytest.mark.parametrize(
    "kind",
    [
        "normal",
        "blurred",
        "speckle",
        "oversampled speckle",
        "sparse counts",
        "sparse with gain",
        "camera gain",
    ],
)
def test_pure_noise_has_no_object(snake, kind, objects):
    noise, images = pure_noise(kind, (12, 200, 256))
    assert_no_object(snake.on(images, {"snake.noise": noise, "snake.objects": objects}))


def test_a_small_object_is_found_and_min_gain_can_refuse_it(snake):
    truth = disc((900, 1100), 803, 171, 14)
    result = snake.on(noisy(truth, "2"))
    assert iou(labels_of(result), truth) > 0.85
    assert_no_object(snake.run({"snake.min_gain": 1.1 * result["objects/gain"][0]}))


def test_missing_pixels_count_for_nothing(snake):
    truth = star(256)
    missing = (np.random.default_rng(1).random(truth.shape) < 0.2) | box(truth.shape, 0, 0, 256, 20)
    image = noisy(truth, "2")
    result = snake.on(np.where(missing, np.nan, image))
    found = labels_of(result) > 0
    assert iou(found, truth & ~missing) > 0.98
    assert not found[missing].any()
    assert result["objects/area"] == found.sum()
    np.testing.assert_allclose(result["objects/mean"], image[found].mean())
    for marked, nodata in [(image, 65535), (image.astype(np.int16), -9999)]:
        mask = snake.mask(np.where(missing, nodata, marked), {"input.nodata": nodata})
        np.testing.assert_array_equal(mask, found)


@pytest.mark.parametrize("objects", [1, "all"])
@pytest.mark.parametrize(
    ("dtype", "wild", "noise"),
    [
        ("u2", 65535, "gaussian"),
        ("u2", 0, "gaussian"),
        ("u2", 65535, "poisson"),
        ("f4", 1e30, "gaussian-shared"),
    ],
)
def test_hot_and_dead_pixels_mislead_no_snake(snake, dtype, wild, noise, objects):
    truth = disc((240, 320), 140, 110, 60)
    image = (noisy(truth, "2") // 10 + 2000).astype(dtype)
    image[[0, 30, 110, 110, 200, 239], [0, 300, 140, 141, 17, 100]] = wild
    result = snake.on(image, {"snake.noise": noise, "snake.objects": objects})
    assert len(result["objects/area"]) == 1
    assert iou(labels_of(result), truth) > 0.98
    expected = image[labels_of(result) == 1].astype(float).mean()
    np.testing.assert_allclose(result["objects/mean"], expected)


def test_a_bright_speck_is_no_hot_pixel(snake):
    speck = box((240, 320), 200, 50, 202, 52)
    np.testing.assert_array_equal(snake.mask(noisy(speck, "60")), speck)


@pytest.mark.parametrize("objects", [1, "all"])
def test_sparse_photons_with_any_camera_gain(snake, objects):
    truth = disc((400, 400), 150, 220, 50)
    counts = np.random.default_rng(0).poisson(0.002 + 0.08 * truth)
    images = np.stack([gain * counts for gain in (1, 100, 1 / 255)])
    result = snake.on(images, {"snake.noise": "poisson", "snake.objects": objects})
    assert list(result["images/object_count"]) == [1, 1, 1]
    assert min(iou(labels_of(result, i), truth) for i in range(3)) > 0.8


@pytest.mark.parametrize(
    "initial",
    [
        {"rectangle": [120, 120, 122, 122]},
        {"rectangle": [10, 10, 246, 246]},
        {"rectangle": [0, 0, 256, 256]},
        {"polygon": [[100, 100], [128, 170], [160, 100]]},
    ],
)
def test_given_starts(snake, initial):
    truth = star(256)
    assert iou(snake.mask(noisy(truth, "2"), {"snake.initial": initial}), truth) > 0.98


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_large_mean_cancels_nothing(snake, dtype):
    truth = star(256)
    image = (1e6 + 2 * truth + np.random.default_rng(0).standard_normal(truth.shape)).astype(dtype)
    result = snake.on(image)
    assert iou(labels_of(result), truth) > 0.98
    expected = image[labels_of(result) == 1].astype(float).var()
    np.testing.assert_allclose(result["objects/variance"], expected, rtol=1e-9)


def test_no_sum_overflows_at_150_megapixels(snake):
    truth = box((12288, 12288), 1001, 703, 11500, 12000)
    image = np.tile(np.random.default_rng(0).integers(65000, 65400, (96, 12288), "u2"), (128, 1))
    image[703:12000, 1001:11500] += 135
    result = snake.on(image)
    assert iou(labels_of(result), truth) > 0.9995
    np.testing.assert_allclose(result["objects/mean"], 65334.5, atol=0.5)
    np.testing.assert_allclose(result["objects/variance"], 400**2 / 12, rtol=0.01)


def test_the_storage_type_changes_nothing(snake):
    image = noisy(star(200), "1") // 64
    masks = [snake.mask(image.astype(dtype)) for dtype in ["u1", "u2", ">i2", "i8", "f4", "f8"]]
    assert iou(masks[0], star(200)) > 0.9
    assert all(np.array_equal(mask, masks[0]) for mask in masks)


@pytest.mark.parametrize(
    ("value", "changes", "words"),
    [
        (-2.5, {"snake.noise": "gamma"}, ["-2.5", "x = 7, y = 3", "gamma", "nodata"]),
        (-1, {"snake.noise": "poisson"}, ["x = 7, y = 3", "poisson"]),
        (np.inf, {}, ["inf", "x = 7, y = 3"]),
        (-1, {"input.values": "amplitude"}, ["negative"]),
    ],
)
def test_impossible_values_are_refused_by_name(snake, value, changes, words):
    image = np.random.default_rng(0).uniform(1, 1.1, (20, 30)).astype(np.float32)
    image[3, 7] = value
    np.save("image.npy", image)
    for extra in ([], ["--check"]):
        message = snake.refusal(changes, *extra)
        assert all(word in message for word in ["image.npy", *words]), message


def test_amplitudes_and_decibels_become_intensities(snake):
    truth = star(400)
    intensity = noisy(truth, "speckle") + 1.0
    for values, image in [("amplitude", np.sqrt(intensity)), ("db", 10 * np.log10(intensity))]:
        result = snake.on(image, {"input.values": values, "snake.noise": "gamma"})
        assert iou(labels_of(result), truth) > 0.96
        np.testing.assert_allclose(result["objects/mean"], intensity[labels_of(result) > 0].mean())


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"snake.noise": "laplace"}, "gaussian-shared"),
        ({"snake.objects": 0}, "snake.objects"),
        ({"snake.objects": "many"}, "all"),
        ({"snake.min_gain": -1}, "snake.min_gain"),
        ({"snake.initial": {"rectangle": [5, 5, 5, 9]}}, "x0 < x1"),
        ({"snake.initial": {"rectangle": [0, 0, 20, 30]}}, "30 wide and 20 high"),
        ({"snake.initial": {"polygon": [[0, 0], [9, 9], [9, 0], [0, 9]]}}, "crosses"),
        ({"input.channel": 1}, "1 channel"),
        ({"input.files": ["*.npy"]}, "not both"),
        ({"input.file": None, "input.files": ["*.png"]}, "no file matches"),
        ({"input.file": "*.npy"}, "input.files"),
        ({"input.file": "."}, "input.files"),
        ({"input.file": None}, "name an image"),
        ({"output.overlays": "a"}, "overlay"),
    ],
)
def test_bad_settings_are_refused(changes, words):
    np.save("image.npy", np.ones((20, 30)))
    assert words in Snake("cpu").refusal(changes)


def test_the_longest_side_is_taken_and_a_longer_one_refused(snake):
    truth = box((40, 65535), 100, 10, 65500, 30)
    assert iou(snake.mask(np.uint16(65000 + 535 * truth)), truth) == 1
    np.save("image.npy", np.zeros((2, 65536), np.uint8))
    assert "at most 65535" in snake.refusal()
