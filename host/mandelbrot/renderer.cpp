#include "host/mandelbrot/renderer.hpp"

#include "host/core/decimal.hpp"
#include "host/run/host_memory.hpp"

namespace kiln::mandelbrot {
namespace {

std::unique_ptr<Engine> make_engine([[maybe_unused]] const Backend& backend) {
#ifdef KILN_WITH_CUDA
  if (backend.gpu) return make_gpu_engine(*backend.gpu);
#endif
  return make_cpu_engine();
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
      on_real_axis_(decimal_shape(settings.view.center[1]).value_or(DecimalShape{}).digits == 0),
      short_values_(engine_->memory(), std::vector{Complex{0, 0}, center_}),
      short_exponents_(engine_->memory(), 2),
      map_(engine_->memory(), settings.palette.map()),
      srgb_(engine_->memory(), Palette::srgb_table()),
      tile_inside_(engine_->memory(), std::max(settings.band(0).tiles(), settings.pilot().tiles())),
      pilot_counts_(engine_->memory(), settings.pilot().pixels()) {
  Memory& memory = engine_->memory();
  const Palette& palette = settings.palette;
  const Coloring coloring{map_.data(), srgb_.data(), palette.inside_light(), palette.scale,
                          palette.smooth};
  film_ = Film(settings, memory, coloring);
  if (settings.items() > 1) other_film_ = Film(settings, memory, coloring);
  memory.wait();
}

std::optional<Scene> Renderer::scene(std::int64_t frame, Raster raster, double coarseness,
                                     int limit, double seconds) {
  const Extended pixel = settings_.pixel(frame) * extended({coarseness, 0});
  // A frame where nothing escapes is drawn as the point 0, and needs no reference. The formulas of
  // the cardioid and the disc have slopes under 8.
  const double radius = plain(pixel).re * std::hypot(raster.width, raster.height) / 2;
  const bool blank = Direct::plainly_inside(center_, Perturbed::rounding_margin + 8 * radius) ||
                     outlasts_every_limit(settings_.view, radius);
  // Jitter has no symmetry, and a band's mirror image is another item.
  const bool mirrored =
      on_real_axis_ && !settings_.needs_light() && raster.rows.count == raster.height;
  if (mirrored) raster.rows.count = divide_up(raster.height, 2);
  Scene scene{.raster = raster,
              .limit = static_cast<unsigned>(limit),
              .deep = settings_.is_deep(frame) && !blank,
              .mirrored = mirrored,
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

void Renderer::change_film() {
  std::swap(film_, other_film_);
  film_.wait();
}

void Renderer::canvas_state(Archive& archive) {
  archive_memory(archive, engine_->memory(), tile_inside_.data(), tile_inside_.bytes());
  archive_memory(archive, engine_->memory(), pilot_counts_.data(), pilot_counts_.bytes());
  archive(film_);
}

}  // namespace kiln::mandelbrot
