"""kiln-snake against known shapes. The bounds are those of docs/snake.md."""

import numpy as np
import pytest
from harness import load
from PIL import Image
from snake_truth import (
    NOISES,
    Snake,
    centres,
    disc,
    iou,
    is_simple,
    labels_of,
    noisy,
    polygons,
    radial,
    rasterise,
    star,
)

BOUNDS = {
    "horse": [0.99, 0.98, 0.96, 0.91, 0.96, 0.97],
    "star": [0.995, 0.99, 0.985, 0.97, 0.985, 0.99],
    "large": [0.995, 0.995, 0.985, 0.975, 0.985, 0.985],
}


@pytest.fixture
def snake(backend):
    return Snake(backend)


def horse(folder, side):
    picture = Image.open(folder / "images/horse.png").convert("L")
    return np.array(picture.resize((side, side), Image.Resampling.NEAREST)) < 128


def scores(snake, truth, kind, seeds):
    images = np.stack([noisy(truth, kind, seed) for seed in seeds])
    result = snake.on(images, {"snake.noise": NOISES[kind]})
    assert all(map(is_simple, polygons(result)))
    return [iou(labels_of(result, i), truth) for i in range(len(images))]


@pytest.mark.parametrize("kind", NOISES)
@pytest.mark.parametrize("shape", ["horse", "star"])
def test_overlap_with_the_truth(snake, shape, kind, request, report):
    truth = (
        star(1024) if shape == "star" else horse(request.getfixturevalue("reference_data"), 1024)
    )
    worst = min(scores(snake, truth, kind, range(100, 104)))
    report("iou", worst)
    assert worst >= BOUNDS[shape][list(NOISES).index(kind)]


@pytest.mark.parametrize("kind", NOISES)
@pytest.mark.parametrize("shape", ["horse", "star"])
def test_overlap_on_large_images(snake, shape, kind, request, report):
    truth = (
        star(4096) if shape == "star" else horse(request.getfixturevalue("reference_data"), 4096)
    )
    (score,) = scores(snake, truth, kind, [100])
    report("iou", score)
    assert score >= BOUNDS["large"][list(NOISES).index(kind)]


def other_shapes(side=1024):
    x, y = (axis / side for axis in centres(side))
    chance = np.random.default_rng(7)
    waves = [(k, chance.uniform(0, 0.12 / k), chance.uniform(0, 7)) for k in range(2, 10)]
    whole = (side, side)
    return {
        "blob": radial(side, lambda a: 0.3 + sum(s * np.cos(k * a + p) for k, s, p in waves)),
        "crescent": disc(whole, 512, 512, 400) & ~disc(whole, 690, 470, 330),
        "comb": (abs(x - 0.5) < 0.35)
        & (abs(y - 0.5) < 0.35)
        & ((y > 0.7) | ((x - 0.15) % 0.2 < 0.1)),
        "bar": (abs(x + y - 1) < 0.09) & (abs(x - y) < 0.75),
        "coast": y > 0.7 + 0.08 * np.sin(9 * x) + 0.03 * np.sin(31 * x),
    }


@pytest.mark.parametrize("shape", ["blob", "crescent", "comb", "bar", "coast"])
def test_overlap_on_other_shapes(snake, shape, report):
    truth = other_shapes()[shape]
    for kind, bound in zip(NOISES, BOUNDS["horse"], strict=True):
        (score,) = scores(snake, truth, kind, [100])
        report(kind, score)
        assert score >= bound, kind


def test_photon_counts(snake):
    truth = star(512)
    counts = np.random.default_rng(0).poisson(np.where(truth, 1.0, 0.3)).astype(np.uint8)
    assert iou(snake.mask(counts, {"snake.noise": "poisson"}), truth) > 0.97


def log_likelihood(noise, *regions):
    count = sum(map(len, regions))
    return {
        "gaussian": lambda: sum(-len(z) / 2 * np.log(z.var()) for z in regions),
        "gaussian-shared": lambda: (
            -count / 2 * np.log(sum(len(z) * z.var() for z in regions) / count)
        ),
        "gamma": lambda: sum(-len(z) * np.log(z.mean()) for z in regions),
        "poisson": lambda: sum(z.sum() * np.log(z.mean()) for z in regions),
    }[noise]()


@pytest.mark.parametrize("noise", ["gaussian", "gaussian-shared", "gamma", "poisson"])
def test_the_tables_describe_the_label_image(snake, noise):
    image = noisy(star(300)[:, 30:], "speckle") / 7
    result = snake.on(image, {"snake.noise": noise})
    inside = labels_of(result) == 1
    np.testing.assert_array_equal(inside, rasterise(polygons(result)[0], image.shape))
    y, x = np.nonzero(inside)
    assert result["objects/area"] == len(x)
    np.testing.assert_allclose(result["objects/centroid"], [[x.mean() + 0.5, y.mean() + 0.5]])
    np.testing.assert_allclose(result["objects/mean"], image[inside].mean(), rtol=1e-12)
    np.testing.assert_allclose(result["objects/variance"], image[inside].var(), rtol=1e-12)
    split = log_likelihood(noise, image[inside], image[~inside])
    gain = split - log_likelihood(noise, image.ravel())
    np.testing.assert_allclose(result["objects/gain"], gain, rtol=2e-3)


def test_the_cell_of_a_real_micrograph(snake, reference_data):
    path = reference_data / "images/cell.png"
    result = snake.run({"input.file": path, "snake.noise": "gaussian-shared"})
    assert iou(labels_of(result), np.array(Image.open(path)) > 140) > 0.9


@pytest.mark.parametrize(
    ("side", "count", "changes"),
    [
        (200, 40, {}),
        (200, 40, {"snake.noise": "gaussian-shared", "snake.polarity": "bright"}),
        (333, 5, {"snake.noise": "gamma", "snake.objects": "all"}),
        (700, 1, {"snake.noise": "poisson"}),
        (1500, 2, {"input.nodata": 500}),
    ],
)
def test_the_gpu_and_the_cpu_find_the_same_polygons(cuda, side, count, changes):
    images = np.stack([noisy(star(side)[9:], "speckle", seed) for seed in range(count)])
    expected = Snake("cpu").on(images, changes)
    Snake(cuda).run(changes)
    assert len(expected["objects/area"]) >= count
    for name, values in load("job.h5").items():
        if not name.startswith("@"):
            np.testing.assert_array_equal(values, expected[name], err_msg=name)
