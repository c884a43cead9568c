"""kiln-mandelbrot: the engine's time for a frame, and the time of whole commands."""

from dataclasses import dataclass
from functools import cache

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
WHOLE = ("-0.75", "0")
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
    size: tuple[int, int] = (1920, 1080)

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


def views() -> list[View]:
    spiral = landing_point(-0.77568377 + 0.13646737j, 24, 26, 1100)
    return [
        View("Whole set", WHOLE, "1.25", 10_000, (3840, 2160)),
        View("Valley of a minibrot", VALLEY, "1e-7", 20_000, (3840, 2160)),
        View("Seahorse", ("-0.7453", "0.1127"), "6.5e-4", 5000, (3001, 1999)),
        View("Period 998", PERIOD_998, "1e-14", 50_000),
        View("Period 8007", PERIOD_8007, "1e-30", 200_000),
        View("Spiral", spiral, "1e-100", 50_000),
        View("Spiral", spiral, "1e-1000", 100_000),
        View("Period 8007, its edge", PERIOD_8007, "2e-32", 2_000_000),
        View("Neck, every count over a million", ("-0.75", "3e-6"), "1e-9", 2_000_000),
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
    share = 1 if bench.backend == "cuda" else 8

    def view(center: Center, half_height: str, width: int, height: int) -> View:
        return View("", center, half_height, None, (width // share, height // share))

    count = 120 // share
    zoom = f"[zoom]\nframes = {count}\nfinal_half_height = "
    jobs = [
        ("whole set", view(WHOLE, "1.25", 3840, 2160), ""),
        ("64 samples at 1e-14", view(PERIOD_998, "1e-14", 1920, 1080), "[sampling]\nsamples = 64"),
        (f"{count} frames to 1e-6", view(PERIOD_8007, "1.5", 1920, 1080), zoom + "1e-6"),
        (f"{count} frames to 1e-30", view(PERIOD_8007, "1.5", 1920, 1080), zoom + "1e-30"),
        ("whole set, no arrays", view(WHOLE, "1.25", 16384, 16384), "[output]\narrays = []"),
    ]
    yield ["Job, with PNGs and the default limit", "Compute, s", "Whole command, s"]
    for name, still, extra in jobs:
        options = ["--set", "output.png=bench.png", "--overwrite"]
        timing = bench.time("kiln-mandelbrot", still.config() + extra, *options)
        yield [
            "{} x {}, {}".format(*still.size, name),
            f"{timing.compute:.3f}",
            f"{timing.wall:.2f}",
        ]


SUITES = {"mandelbrot": frames, "mandelbrot-command": commands}
