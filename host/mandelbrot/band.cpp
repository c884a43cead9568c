#include "host/mandelbrot/band.hpp"

#include "host/core/stopwatch.hpp"
#include "host/mandelbrot/earlier.hpp"
#include "host/run/sink.hpp"

namespace kiln::mandelbrot {
namespace {

Span jittered_samples(const Settings& settings) {
  const int first = std::max(settings.earlier_samples, 1);
  return {first, settings.needs_light() ? settings.samples - first : 0};
}

}  // namespace

Band::Band(const Settings& settings, Renderer& renderer, LimitSearch& search, std::int64_t item,
           Path png)
    : settings_(settings),
      renderer_(renderer),
      search_(search),
      item_(item),
      png_(std::move(png)),
      raster_(settings.band(item)),
      earlier_light_(read_earlier_light(settings, item)),
      exposure_(jittered_samples(settings), settings.samples_per_launch) {}

Progress Band::advance(Sink& sink, double seconds) {
  if (!std::exchange(started_, true)) start_sums();
  const Stopwatch elapsed;
  do {
    work(seconds - elapsed.seconds());
    renderer_.engine().memory().wait();
  } while (!exposure_.done() && elapsed.seconds() < seconds);
  const Progress progress{exposure_.fraction(), elapsed.seconds()};
  if (exposure_.done()) write(sink);
  return progress;
}

void Band::start_sums() {
  Memory& memory = renderer_.engine().memory();
  std::uint32_t* light = renderer_.film().canvas().light;
  if (light == nullptr) return;
  const std::size_t bytes = sizeof(*light) * 3 * raster_.pixels();
  if (earlier_light_.empty()) {
    memory.clear(light, bytes);
  } else {
    memory.upload(light, earlier_light_.data(), bytes);
  }
}

void Band::work(double seconds) {
  if (!scene_) {
    const std::int64_t frame = item_ / settings_.bands();
    const auto limit = search_.advance(settings_, renderer_, frame, seconds);
    if (limit) scene_ = renderer_.scene(frame, raster_, 1, *limit, seconds);
    if (!scene_) return;
  }
  const Canvas& canvas = renderer_.film().canvas();
  exposure_.advance(renderer_.engine(), *scene_, canvas);
  if (exposure_.done() && canvas.light != nullptr && canvas.rgb != nullptr) {
    renderer_.engine().develop(canvas, 3 * raster_.pixels(), settings_.samples);
  }
}

void Band::write(Sink& sink) {
  if (scene_ && raster_.rows.first == 0) {
    sink.put("/max_iterations", {{item_ / settings_.bands()}, {1}},
             std::vector{static_cast<int>(scene_->limit)});
  }
  renderer_.film().write(settings_, item_, png_, sink);
  renderer_.change_film();
}

void Band::state(Archive& archive) {
  archive(started_, exposure_);
  renderer_.canvas_state(archive);
}

}  // namespace kiln::mandelbrot
