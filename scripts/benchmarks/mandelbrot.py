"""kiln-mandelbrot: the engine's time for a frame, and the time of whole commands."""

import json
import os
import subprocess
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import mpmath

from benchmarks.timing import Bench, Table, seconds_for

PLAIN_KERNEL = """
extern "C" __global__ void plain(int* counts, int width, int height, double re, double im,
                                 double pixel, int limit) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (column >= width || row >= height) return;
  re += (column + 0.5 - 0.5 * width) * pixel;
  im -= (row + 0.5 - 0.5 * height) * pixel;
  double x = 0, y = 0;
  int count = 0;
  for (; count < limit && x * x + y * y <= 65536; ++count) {
    const double next = x * x - y * y + re;
    y = 2 * x * y + im;
    x = next;
  }
  counts[row * width + column] = x * x + y * y > 65536 ? count : -1;
}
"""

Center = tuple[str, str]
PNG = "[output]\npng = 'f.png'"
PNG_ALONE = PNG + "\narrays = []"
HD = (1920, 1080)
WHOLE = ("-0.75", "0")
SEAHORSE = ("-0.7453", "0.1127")
VALLEY = ("-0.743643887037151", "0.131825904205330")
PERIOD_998 = ("-0.74364388703715887077806454", "0.13182590420531229282109735")
PERIOD_8007 = (
    "-0.743643887037158704752191506114779778215256",
    "0.131825904205311970493132056385140678972952",
)


@dataclass
class View:
    name: str
    center: Center
    half_height: str
    limit: int | None
    size: tuple[int, int] = HD

    def config(self) -> str:
        limit = f"max_iterations = {self.limit}" if self.limit else ""
        return (
            f"image = {{ width = {self.size[0]}, height = {self.size[1]} }}\n"
            f"[view]\ncenter = {list(self.center)}\nhalf_height = '{self.half_height}'\n{limit}\n"
        )


@cache
def landing_point(guess: complex, first: int, second: int, digits: int) -> Center:
    """The Misiurewicz point near the guess whose orbit is the same after those two steps."""

    def miss(c: mpmath.mpc) -> mpmath.mpc:
        orbit = [0]
        for _ in range(second):
            orbit.append(orbit[-1] ** 2 + c)
        return orbit[second] - orbit[first]

    with mpmath.workdps(digits):
        point = mpmath.findroot(miss, (guess, guess + 1e-9))
        return str(point.real), str(point.imag)


def outside_views() -> list[View]:
    """The deep ones of those whose exact counts the tests know."""
    if "KILN_REFERENCE_DATA" not in os.environ:
        return []
    file = Path(os.environ["KILN_REFERENCE_DATA"]) / "mandelbrot/views.json"
    return [
        View(v["name"], (v["center_re"], v["center_im"]), v["half_height"], int(v["max_iter"]))
        for v in json.loads(file.read_text())["views"][2:]
    ]


def views() -> list[View]:
    return [
        View("Whole set", WHOLE, "1.25", 10_000, (3840, 2160)),
        View("Valley of a minibrot", VALLEY, "1e-7", 20_000, (3840, 2160)),
        View("Seahorse", SEAHORSE, "6.5e-4", 5000, (3840, 2160)),
        *outside_views(),
        View("Neck, every count over a million", ("-0.75", "3e-6"), "1e-9", 2_000_000),
        View("Period 8007, its edge", PERIOD_8007, "2e-32", 2_000_000),
        View("Spiral", landing_point(-0.77568377 + 0.13646737j, 24, 26, 1100), "1e-1000", 100_000),
    ]


def plain_seconds(bench: Bench, view: View) -> float:
    import cupy

    kernel = cupy.RawKernel(PLAIN_KERNEL, "plain")
    width, height = view.size
    pixel = 2 * float(view.half_height) / height
    counts = cupy.empty((height, width), "int32")
    numbers = (*map(cupy.int32, view.size), *map(float, view.center), pixel, cupy.int32(view.limit))

    def run() -> None:
        kernel((-(-width // 16), -(-height // 16)), (16, 16), (counts, *numbers))
        cupy.cuda.Device().synchronize()

    run()
    return bench.median(lambda: seconds_for(run))


def frames(bench: Bench) -> Table:
    on_gpu = bench.backend == "cuda"
    yield ["View", "Half-height", "Limit", "Size", "Kiln, ms", "Plain kernel, ms", "Ratio"]
    for view in views():
        if not on_gpu:
            share = 24 if (view.limit or 0) > 10**6 else 4
            view.size = (view.size[0] // share, view.size[1] // share)
        kiln = bench.time("kiln-mandelbrot", view.config()).compute
        compared = ["", ""]
        if on_gpu and bench.has("cupy") and float(view.half_height) >= 1e-7:
            plain = plain_seconds(bench, view)
            compared = [f"{1e3 * plain:.3g}", f"{plain / kiln:.1f}x"]
        size = "{} x {}".format(*view.size)
        yield [view.name, view.half_height, f"{view.limit:,}", size, f"{1e3 * kiln:.4g}", *compared]


def commands(bench: Bench) -> Table:
    """The CPU gets an eighth of each side, and of the frames."""
    share = 1 if bench.backend == "cuda" else 8

    def job(center: Center, half_height: str, *extra: str, size: tuple[int, int] = HD) -> str:
        view = View("", center, half_height, None, (size[0] // share, size[1] // share))
        return "\n".join([view.config(), *extra])

    def zoom(count: int, last: str) -> str:
        return f"[zoom]\nframes = {count // share}\nfinal_half_height = {last}"

    def samples(count: int) -> str:
        return f"[sampling]\nsamples = {count}"

    deep = job(PERIOD_998, "1e-14", PNG, samples(32))
    jobs = {
        "Thumbnail": job(WHOLE, "1.25", PNG, size=(160, 120)),
        "Whole set at 4K, arrays and PNG": job(WHOLE, "1.25", PNG, size=(3840, 2160)),
        "600 frames to 1e-3, limit 1,000, PNGs": job(
            SEAHORSE, "1.5", "max_iterations = 1000", PNG, zoom(600, "1e-3")
        ),
        "40 frames to 1e-300, arrays": job(("0", "1"), "1", zoom(40, "1e-300")),
        "1,000 small frames, PNGs": job(SEAHORSE, "1.5", PNG, zoom(1000, "1e-4"), size=(320, 200)),
        "Elephants, 256 samples": job(("0.2925", "0.0149"), "5e-4", PNG, samples(256)),
        "1e-14, 32 samples": deep,
        "The same, continued": deep + "\ncontinue_from = 'earlier.h5'",
        "Poster, PNG alone": job(WHOLE, "1.25", PNG_ALONE, size=(20011, 14983)),
        "Strip": job(("-1.2", "0.2"), "1e-4", PNG, size=(400_003, 37)),
        "Inside a bulb": job(("-0.1226", "0.7449"), "0.01", PNG),
        "20 frames to 1e-30, PNGs": job(PERIOD_8007, "1.5", PNG, zoom(20, "1e-30")),
    }
    yield ["Job", "Compute, s", "Written, MB", "Whole command, s"]
    for name, config in jobs.items():
        if "earlier.h5" in config:
            earlier = bench.command("kiln-mandelbrot", deep, "-o", "earlier.h5", "--overwrite")
            subprocess.check_output(earlier)
        timing = bench.time("kiln-mandelbrot", config, "--overwrite")
        written = timing.output_bytes
        for picture in Path().glob("*.png"):
            written += picture.stat().st_size
            picture.unlink()
        yield [name, f"{timing.compute:.3f}", f"{written / 1e6:.0f}", f"{timing.wall:.2f}"]


def huge_image(bench: Bench) -> Table:
    view = View("", WHOLE, "1.25", 1000, (65_536, 65_536 if bench.backend == "cuda" else 1024))
    command = bench.command("kiln-mandelbrot", view.config() + PNG_ALONE)
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - start
    if status != 0:
        raise subprocess.CalledProcessError(status, command)
    yield ["Whole set as a PNG", "Whole command, s", "Peak host memory, MiB"]
    yield ["{} x {}".format(*view.size), f"{wall:.1f}", f"{usage.ru_maxrss / 1024:.0f}"]


SUITES = {"mandelbrot": frames, "mandelbrot-wide": commands, "mandelbrot-huge": huge_image}
