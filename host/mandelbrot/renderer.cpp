#include "host/mandelbrot/renderer.hpp"

#include "host/run/host_memory.hpp"

namespace kiln::mandelbrot {
namespace {

std::unique_ptr<Engine> make_engine([[maybe_unused]] const Backend& backend) {
#ifdef KILN_WITH_CUDA
  if (backend.gpu) return make_gpu_engine(*backend.gpu);
#endif
  return make_cpu_engine();
}

bool needs_rgb(const Output& output) { return output.rgb || !output.png.empty(); }

bool needs_light(const Settings& settings) {
  return settings.samples > 1 && (settings.output.light || needs_rgb(settings.output));
}

template <class T>
T* allocate_if(bool needed, Buffer<T>& buffer, Memory& memory, std::int64_t size) {
  if (needed) buffer = Buffer<T>(memory, size);
  return buffer.data();
}

/// A leap's error is this share of the offset, which is like moving c by that share of its distance
/// from the centre: a few billionths of a pixel in the corners.
int leap_tolerance(const Output& output) {
  return -29 - std::ilogb(std::hypot(output.width, output.height));
}

double distance_to(const View& view, double real) {
  BigFloat re(view.center[0]);
  mpfr_sub_d(re, re, real, MPFR_RNDN);
  return std::hypot(re.to_double(), BigFloat(view.center[1]).to_double());
}

/// Whether all points that near the centre outlast any limit. At a distance d from the neck a point
/// needs about pi / d iterations to escape, and at d from the cusp pi / sqrt(d).
bool outlasts_every_limit(const View& view, double radius) {
  constexpr double nearest = 2.0 / most_iterations;
  return distance_to(view, -0.75) + radius < nearest ||
         distance_to(view, 0.25) + radius < nearest * nearest;
}

}  // namespace

Renderer::Renderer(const Settings& settings, const Backend& backend)
    : settings_(settings),
      engine_(make_engine(backend)),
      reference_(settings.view.center,
                 std::min(settings.resolution(0), settings.resolution(settings.output.frames - 1))),
      center_{BigFloat(settings.view.center[0]).to_double(),
              BigFloat(settings.view.center[1]).to_double()},
      short_values_(engine_->memory(), std::vector{Complex{0, 0}, center_}),
      short_exponents_(engine_->memory(), 2),
      map_(engine_->memory(), settings.palette.map()),
      srgb_(engine_->memory(), Palette::srgb_table()),
      tile_inside_(engine_->memory(), std::max(settings.band(0).tiles(), settings.pilot().tiles())),
      pilot_counts_(engine_->memory(), settings.pilot().pixels()) {
  Memory& memory = engine_->memory();
  const Output& output = settings.output;
  const Palette& palette = settings.palette;
  const int pixels = settings.band(0).pixels();
  canvas_ = {.coloring = {map_.data(), srgb_.data(), palette.inside_light(), palette.scale,
                          palette.smooth},
             .iterations = allocate_if(output.iterations, iterations_, memory, pixels),
             .smooth = allocate_if(output.smooth, smooth_, memory, pixels),
             .rgb = allocate_if(needs_rgb(output), rgb_, memory, 3 * pixels),
             .light = allocate_if(needs_light(settings), light_, memory, 3 * pixels)};
  memory.wait();
}

double Renderer::bytes(const Settings& settings) {
  const int pixel_bytes = (settings.output.iterations ? 4 : 0) + (settings.output.smooth ? 8 : 0) +
                          (needs_rgb(settings.output) ? 3 : 0) + (needs_light(settings) ? 12 : 0);
  return static_cast<double>(settings.band(0).pixels()) * pixel_bytes;
}

std::optional<Scene> Renderer::scene(std::int64_t frame, const Raster& raster, double coarseness,
                                     int limit, double seconds) {
  const Extended pixel = settings_.pixel(frame) * extended({coarseness, 0});
  // A frame where nothing escapes is drawn as the point 0, and needs no reference. The formulas of
  // the cardioid and the disc have slopes under 8.
  const double radius = plain(pixel).re * std::hypot(raster.width, raster.height) / 2;
  const bool blank = Direct::plainly_inside(center_, Perturbed::rounding_margin + 8 * radius) ||
                     outlasts_every_limit(settings_.view, radius);
  Scene scene{.raster = raster,
              .limit = static_cast<unsigned>(limit),
              .deep = settings_.is_deep(frame) && !blank,
              .direct = blank ? Direct{} : Direct{center_, plain(pixel).re},
              .perturbed = {short_values_.data(), short_exponents_.data(), nullptr, 1,
                            leap_tolerance(settings_.output), pixel},
              .tile_inside = tile_inside_.data()};
  if (!scene.deep) return scene;

  const auto last = reference_.reach(settings_.resolution(frame), limit, seconds);
  if (!last) return std::nullopt;
  if (*last >= values_.size()) upload_reference();
  scene.perturbed.reference = values_.data();
  scene.perturbed.exponents = exponents_.data();
  scene.perturbed.leaps = leaps_.data();
  scene.perturbed.last = *last;
  return scene;
}

void Renderer::upload_reference() {
  values_.assign(engine_->memory(), reference_.values());
  exponents_.assign(engine_->memory(), reference_.exponents());
  leaps_.assign(engine_->memory(), reference_.leaps());
}

void Renderer::canvas_state(Archive& archive) {
  const auto transfer = [&](const auto&... buffers) {
    (archive_memory(archive, engine_->memory(), buffers.data(), buffers.bytes()), ...);
  };
  transfer(tile_inside_, pilot_counts_, iterations_, smooth_, rgb_, light_);
}

}  // namespace kiln::mandelbrot
