"""Several objects in one image, and their holes."""

import numpy as np
import pytest
from snake_truth import (
    NOISES,
    Snake,
    box,
    centres,
    disc,
    iou,
    is_simple,
    labels_of,
    noisy,
    polygons,
)

SHAPE = (384, 576)


@pytest.fixture
def snake(backend):
    return Snake(backend).but({"snake.objects": "all"})


def scattered_discs(seed):
    chance = np.random.default_rng(seed)
    places = 48 + 96 * np.mgrid[:6, :4].reshape(2, -1).T + chance.uniform(-9, 9, (24, 2))
    return [disc(SHAPE, x, y, chance.uniform(20, 33)) for x, y in places]


def assert_finds(result, truths, bound):
    labels = labels_of(result)
    assert len(result["objects/area"]) == len(truths)
    for truth in truths:
        assert iou(labels == max(np.bincount(labels[truth]).argmax(), 1), truth) > bound
    np.testing.assert_array_equal(result["objects/area"], np.bincount(labels.ravel())[1:])
    assert all(map(is_simple, polygons(result)))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("kind", "bound"), [("2", 0.94), ("1", 0.85), ("speckle", 0.75), ("variance", 0.7)]
)
def test_24_discs_are_separated(snake, kind, bound, seed):
    discs = scattered_discs(seed)
    result = snake.on(noisy(np.any(discs, 0), kind, seed), {"snake.noise": NOISES[kind]})
    assert_finds(result, discs, bound)
    assert not result["objects/parent"].any()


@pytest.mark.parametrize(
    ("light", "strength"),
    [("ramp", 0.3), ("ramp", 1), ("ramp", 3), ("vignette", 1), ("vignette", 3), ("lamp", 1)],
)
def test_uneven_light_is_no_object(snake, light, strength):
    x, y = centres(*SHAPE)
    shade = (
        strength
        * {
            "ramp": 4 * x + 2 * y,
            "vignette": 2000 - 0.015 * ((x - 288) ** 2 + (y - 192) ** 2),
            "lamp": 3000 * np.exp(-((x - 50) ** 2 + (y - 30) ** 2) / 200**2),
        }[light]
    )
    discs = scattered_discs(5)
    empty = [noisy(np.zeros(SHAPE), "2", seed) for seed in (1, 2)]
    result = snake.on(np.stack([noisy(np.any(discs, 0), "2"), *empty]) + shade)
    assert list(result["images/object_count"]) == [24, 0, 0]
    assert_finds(result, discs, 0.9)


def test_a_gradient_without_noise_is_no_object(snake):
    x, y = centres(128, 160)
    assert len(snake.on(np.uint8(x / 8 + y / 12))["objects/area"]) == 0


def test_a_crowd_of_small_discs_is_no_noise(snake):
    x, y = centres(720)
    crowd = np.hypot(x % 40 - 20, y % 40 - 20) < 12
    result = snake.on(noisy(crowd, "2"))
    assert list(result["objects/parent"]) == [0] * 18**2
    assert iou(labels_of(result), crowd) > 0.92


def test_bright_and_dark_objects_and_those_cut_by_the_border(snake):
    bright = [disc(SHAPE, 0, 100, 60), box(SHAPE, 250, 150, 330, 260)]
    dark = [disc(SHAPE, 576, 384, 90), disc(SHAPE, 130, 290, 40)]
    image = noisy(np.any(bright, 0), "2") - 1000 * np.any(dark, 0)
    assert_finds(snake.on(image), bright + dark, 0.95)
    assert_finds(snake.run({"snake.polarity": "dark"}), dark, 0.95)


def test_soft_spots_are_objects(snake):
    x, y = centres(*SHAPE)
    places = [(90, 80), (300, 200), (480, 300)]
    glow = sum(3000 * np.exp(-((x - a) ** 2 + (y - b) ** 2) / 200) for a, b in places)
    result = snake.on(noisy(np.zeros(SHAPE), "1") + glow, {"snake.noise": "gaussian-shared"})
    np.testing.assert_allclose(sorted(result["objects/centroid"].tolist()), places, atol=2)


def test_a_maximum_keeps_those_that_gain_most(snake):
    discs = [disc(SHAPE, 80 + 135 * i, 190, radius) for i, radius in enumerate([20, 55, 30, 45])]
    result = snake.on(noisy(np.any(discs, 0), "2"), {"snake.objects": 2})
    assert_finds(result, [discs[1], discs[3]], 0.95)


@pytest.mark.parametrize(("inner", "kind"), [(40, "1"), (90, "1"), (135, "2")])
def test_a_ring_has_a_hole(snake, inner, kind):
    hole = disc(SHAPE, 280, 190, inner)
    ring = disc(SHAPE, 280, 190, 150) & ~hole
    result = snake.on(noisy(ring, kind))
    assert_finds(result, [ring, hole], 0.93)
    assert list(result["objects/parent"]) == [0, 1]
    assert iou(labels_of(result) == 1, ring) > 0.93


def test_an_island_in_a_hole(snake):
    outer, hole, island = (disc(SHAPE, 280, 190, radius) for radius in (170, 110, 45))
    result = snake.on(noisy(outer & ~hole | island, "2"))
    assert_finds(result, [outer & ~hole, hole & ~island, island], 0.95)
    assert list(result["objects/parent"]) == [0, 1, 2]


@pytest.mark.parametrize(("corridor", "count"), [(1, 2), (6, 1)])
def test_only_a_corridor_under_2_pixels_separates(snake, corridor, count):
    shape = (120, 220)
    joined = (
        disc(shape, 60, 60, 35) | disc(shape, 160, 60, 35) | box(shape, 60, 58, 160, 58 + corridor)
    )
    assert len(snake.on(noisy(joined, "8"))["objects/area"]) == count


@pytest.mark.parametrize("noise", ["gaussian", "gaussian-shared"])
def test_the_24_coins_of_a_photograph(snake, reference_data, noise):
    result = snake.run({"input.file": reference_data / "images/coins.png", "snake.noise": noise})
    assert list(result["objects/parent"]) == [0] * 24
    assert np.all((result["objects/area"] > 900) & (result["objects/area"] < 3500))
    rows = np.digitize(result["objects/centroid"][:, 1], [90, 160, 230])
    assert list(np.bincount(rows)) == [6] * 4
