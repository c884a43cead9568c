"""kiln-resample against exact tones and direct sums."""

import math

import numpy as np
import pytest
from harness import Job
from resample_truth import EDGE, LIMITS, cycles, decibels, exact, resample, rms, tones

RATES = [
    (44100, 48000),
    (48000, 44100),
    (48000, 16000),
    (44100, 44101),
    (16001, 16000),
    (43779, 16000),
    (44100, 11111),
    (96000, 16000),
    (192000, 44100),
    (22050, 44100),
    (8000, 44100),
    (8000, 31999),
    (1000, 1000 * math.pi),
    (48000, 48000 / math.e**2),
    (0.3, 0.7),
    (48, 48000),
    (48000, 48),
    (50000, 49.9),
]


@pytest.fixture
def job(backend):
    return Job("kiln-resample", backend, {"input.file": "signal.npy", "input.rate": 44100})


def steady(values, old, new):
    edge = math.ceil(EDGE * max(new / old, 1))
    return values[:, edge:-edge]


def length_for(old, new):
    """Enough for at least 300 steady samples at the lower rate."""
    return math.ceil((2 * EDGE + 300) * old / min(old, new)) + (4000 if new < 10 * old else 0)


def tone_errors(job, old, new, frequencies, changes, delay=0.0):
    settings = {"input.rate": old, "resample.rate": new, "resample.delay": delay}
    actual = resample(job, tones(frequencies, old, length_for(old, new)), settings | changes)
    expected = tones(frequencies, new, actual.shape[1], -delay)
    return decibels(rms(steady(actual - expected, old, new)) * math.sqrt(2))


@pytest.mark.parametrize("quality", LIMITS)
@pytest.mark.parametrize(("old", "new"), RATES)
def test_tones_in_the_band_are_exact(job, report, old, new, quality):
    # The ripple is largest at the band's edge.
    extreme = max(old / new, new / old) > 100
    shares = (
        [0, 0.31, 0.907, 0.91]
        if extreme
        else [*np.linspace(0, 0.9, 19), *np.linspace(0.901, 0.91, 19)]
    )
    frequencies = np.array(shares) * min(old, new) / 2
    worst = tone_errors(job, old, new, frequencies, {"resample.quality": quality}).max()
    report("error_db", worst)
    assert worst < LIMITS[quality][0]


@pytest.mark.parametrize("quality", LIMITS)
@pytest.mark.parametrize(("old", "new"), [rates for rates in RATES if rates[1] < rates[0]])
def test_tones_above_the_new_band_vanish(job, report, old, new, quality):
    if old / new > 100:
        # Beside the band, and where the first stages would fold a tone into it.
        frequencies = [new / 2, 0.503 * new, old / 8 - new / 3, old / 64 + new / 3, 0.499 * old]
    else:
        near = np.linspace(new / 2, min(0.506 * new, old / 2), 16)
        frequencies = [*near, *np.linspace(new / 2, old / 2, 24)]
    changes = {"input.rate": old, "resample.rate": new, "resample.quality": quality}
    left = resample(job, tones(frequencies, old, length_for(old, new)), changes)
    worst = decibels(rms(steady(left, old, new)) * math.sqrt(2)).max()
    report("alias_db", worst)
    assert worst < LIMITS[quality][1]


@pytest.mark.parametrize("quality", LIMITS)
@pytest.mark.parametrize(("old", "new"), [rates for rates in RATES if rates[1] > rates[0]])
def test_tones_up_to_nyquist_leave_no_images(job, report, old, new, quality):
    """All that is not the tone itself, at whatever level the filter leaves that, is an image."""
    shares = [0.2, 0.955, 0.999] if new / old > 100 else [0.02, 0.5, *np.linspace(0.9, 0.999, 22)]
    frequencies = np.array(shares) * old / 2
    changes = {"input.rate": old, "resample.rate": new, "resample.quality": quality}
    actual = resample(job, tones(frequencies, old, length_for(old, new)), changes)
    tone = steady(tones(frequencies, new, actual.shape[1]), old, new)
    actual = steady(actual, old, new)
    level = np.sum(actual * tone, axis=1, keepdims=True) / np.sum(tone**2, axis=1, keepdims=True)
    worst = decibels(rms(actual - level * tone) * math.sqrt(2)).max()
    report("image_db", worst)
    assert worst < LIMITS[quality][1]


@pytest.mark.parametrize("new", [22050, 14700, 44101, 88200])
def test_few_and_many_channels_agree_in_one_batch(job, new):
    """The CPU filters the few through Fourier transforms, and the many by direct sums."""
    many = np.random.default_rng(2).uniform(-1, 1, (65, 12000))
    np.save("0.npy", many)
    np.save("1.npy", many[:2])
    batch = {"input.file": None, "input.files": ["?.npy"], "resample.quality": "very-high"}
    result = job.run(batch | {"resample.rate": new, "resample.delay": 1e-5})
    few = result["signals/1/samples"]
    np.testing.assert_allclose(few, result["signals/0/samples"][:2], rtol=0, atol=1e-13)


@pytest.mark.parametrize("quality", LIMITS)
@pytest.mark.parametrize("new", [44100, 48000, 44101, 4410, 176400])
@pytest.mark.parametrize("delay", [1.5e-6, -3.71e-4])
def test_a_delay_shifts_the_signal(job, quality, new, delay):
    frequencies = np.array([0.03, 0.6, 0.91]) * min(44100, new) / 2
    errors = tone_errors(job, 44100, new, frequencies, {"resample.quality": quality}, delay)
    assert errors.max() < LIMITS[quality][0]


def test_high_quality_can_run_in_float64(job):
    errors = tone_errors(job, 44100, 44101, [100, 20000], {"resample.precision": "float64"})
    assert errors.max() < -120
    assert job.run({"resample.precision": "float64"})["signals/0/samples"].dtype == np.float64


def test_the_same_rate_and_a_whole_delay_copy_the_samples(job):
    signal = np.random.default_rng(1).standard_normal((2, 3000)).astype(np.float32)
    np.testing.assert_array_equal(resample(job, signal), signal)
    delayed = resample(job, signal, {"resample.delay": 7 / 44100})
    np.testing.assert_array_equal(delayed, np.pad(signal, [(0, 0), (7, 0)])[:, :3000])
    assert not resample(job, signal, {"resample.delay": 1e6, "resample.rate": 3000}).any()


@pytest.mark.parametrize("quality", LIMITS)
@pytest.mark.parametrize("rate", [None, 8000])
def test_listed_times_may_come_in_any_order(job, quality, rate):
    length, random = 1_500_000, np.random.default_rng(2)
    # Whole numbers of 2^-24 s, so that the truth is exact: a dense stretch, and scattered ones.
    ticks = np.concatenate(
        [random.integers(2**21, 2**22, 3000), random.integers(2**22, 33 * 2**24, 40)]
    )
    ticks = random.permutation(np.append(ticks, ticks[:5]))
    np.save("times.npy", np.append(ticks / 2**24, [-5.0, 1e9, -1e300]))
    changes = {
        "resample.times.file": "times.npy",
        "resample.rate": rate,
        "resample.quality": quality,
    }
    actual = resample(job, tones([3600, 19000], 44100, length), changes)
    expected = tones([3600, 19000], 2**24, ticks) * [[1], [rate is None]]
    assert decibels(rms(actual[:, :-3] - expected) * math.sqrt(2)).max() < LIMITS[quality][0]
    assert not actual[:, -3:].any()


def amplitude_at(values, frequency, rate, samples):
    return 2 * abs(np.mean(values * np.exp(-2j * np.pi * cycles(frequency, rate, samples))))


@pytest.mark.parametrize("picoseconds", [1, 100, 10_000])
@pytest.mark.parametrize("new", [44100, 48000])
def test_sine_jitter_makes_the_sidebands_of_theory(job, report, picoseconds, new):
    changes = {"resample.rate": new, "jitter.sine_ps": picoseconds, "jitter.sine_hz": 1000}
    actual = resample(job, tones([11000], 44100, 2 * 44100), changes)[0]
    second = np.arange(new // 2, new // 2 + new)
    theory = math.pi * 11000 * math.sqrt(2) * picoseconds * 1e-12
    for sideband in (10000, 12000):
        off = decibels(amplitude_at(actual[second], sideband, new, second) / theory)
        report("sideband_off_db", off)
        assert abs(off) < 0.01


@pytest.mark.parametrize(
    ("key", "deviation", "kurtosis"),
    [("uniform_ps", 3**-0.5, 1.8), ("triangular_ps", 6**-0.5, 2.4), ("gaussian_ps", 1, 3)],
)
def test_random_jitter_has_its_distribution_on_all_channels_alike(job, key, deviation, kurtosis):
    """A sine and a cosine together give away the time at which they were read."""

    def offsets(seed):
        pair = np.vstack([tones([5000], 44100, 60000, phase=p) for p in (0, np.pi / 2)])
        sine, cosine = resample(job, pair, {f"jitter.{key}": 500, "seed": seed})
        turned = (cosine + 1j * sine) / (pair[1] + 1j * pair[0])
        assert np.abs(np.abs(turned[EDGE:-EDGE]) - 1).max() < 1e-9
        return np.angle(turned[EDGE:-EDGE]) / (2 * np.pi * 5000) / 500e-12

    found = offsets(1)
    assert np.std(found) == pytest.approx(deviation, rel=0.015)
    assert np.mean(found**4) / np.var(found) ** 2 == pytest.approx(kurtosis, rel=0.03)
    assert abs(found.mean()) < 0.02
    assert key == "gaussian_ps" or 0.98 < np.abs(found).max() < 1.0001
    assert abs(np.corrcoef(found[1:], found[:-1])[0, 1]) < 0.02
    assert abs(np.corrcoef(found, offsets(2))[0, 1]) < 0.02


def test_measured_offsets_move_each_output(job):
    offsets = np.random.default_rng(3).uniform(-1e-4, 1e-4, 4800)
    np.savetxt("offsets.csv", offsets, header="offset", comments="")
    changes = {"resample.rate": 48000, "jitter.offsets.file": "offsets.csv"}
    actual = resample(job, tones([15000], 44100, 4410), changes)
    error = steady(actual - tones([15000], 48000, 4800, offsets), 44100, 48000)
    assert decibels(rms(error)) < -175
    assert "4800 values" in job.refusal(changes | {"resample.rate": 48010}, "-o", "other.h5")


def direct_sinc(signal, positions, half_width, cutoff):
    sums = []
    for position in positions:
        whole = math.floor(position)
        taps = np.arange(
            max(whole - half_width + 1, 0), min(whole + half_width + 1, signal.shape[1])
        )
        distances = (whole - taps) + float(position - whole)
        sums.append(signal[:, taps] @ (cutoff * np.sinc(cutoff * distances)))
    return np.transpose(sums)


@pytest.mark.parametrize(("precision", "limit"), [("float32", -125), ("float64", -250)])
@pytest.mark.parametrize(
    ("half_width", "new"), [(1, 48000), (37, 44100), (300, 48000), (700, 30000), (1 << 24, 88200)]
)
def test_the_unwindowed_sinc_is_the_direct_sum(job, half_width, new, precision, limit):
    """On noise, every tap counts, and so does the sign that alternates from one to the next."""
    signal = np.random.default_rng(4).standard_normal((3, 1500))
    changes = {
        "resample.kernel": "sinc",
        "resample.half_width": half_width,
        "resample.precision": precision,
        "resample.rate": new,
        "resample.delay": 2**-17 if new != 88200 else 0,
    }
    actual = resample(job, signal, changes)
    delay = exact(changes["resample.delay"]) * 44100
    positions = [k * exact(44100) / new - delay for k in range(actual.shape[1])]
    expected = direct_sinc(signal, positions, half_width, min(new / 44100, 1))
    assert decibels(rms(actual - expected) / rms(expected)).max() < limit


@pytest.mark.parametrize(("precision", "limit"), [("float32", 3e-7), ("float64", 1e-12)])
def test_the_longest_sinc_sums_all_its_taps(job, precision, limit):
    """Halfway between samples of (-1)^n, each of them flipped beyond that point, all terms have one
    sign, and they add up to a harmonic number. A running float32 sum would stall."""
    half_width = 1 << 24
    signal = np.resize(np.array([1, -1], np.int8), 2 * half_width + 20)
    signal[half_width + 10 :] *= -1
    changes = {
        "input.rate": 1,
        "resample.times": [half_width + 9.5],
        "resample.kernel": "sinc",
        "resample.half_width": half_width,
        "resample.precision": precision,
    }
    expected = -2 / math.pi * (math.log(4 * half_width) + np.euler_gamma)
    assert resample(job, signal, changes)[0, 0] == pytest.approx(expected, rel=limit)


def test_the_unwindowed_sinc_takes_jitter(job):
    changes = {"resample.kernel": "sinc", "resample.half_width": 2048}
    signal = tones([11025], 44100, 4410 + 2 * 2048)
    actual = resample(job, signal, changes | {"jitter.sine_ps": 100, "jitter.sine_hz": 1000})[0]
    middle = np.arange(2048, 2048 + 4410)
    theory = math.pi * 11025 * math.sqrt(2) * 100e-12
    found = amplitude_at((actual - signal[0])[middle], 12025, 44100, middle)
    assert abs(decibels(found / theory)) < 0.1
