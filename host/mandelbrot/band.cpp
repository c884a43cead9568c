#include "host/mandelbrot/band.hpp"

#include "host/core/stopwatch.hpp"
#include "host/io/png_writer.hpp"
#include "host/mandelbrot/earlier.hpp"
#include "host/mandelbrot/output.hpp"
#include "host/run/sink.hpp"

namespace kiln::mandelbrot {
namespace {

Span jittered_samples(const Settings& settings, const Canvas& canvas) {
  const int first = std::max(settings.earlier_samples, 1);
  return {first, canvas.light != nullptr ? settings.samples - first : 0};
}

template <class T>
LargeVector<T> download(Memory& memory, const T* source, int size) {
  LargeVector<T> values(size);
  memory.download(values.data(), source, values.size() * sizeof(T));
  return values;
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
      exposure_(jittered_samples(settings, renderer.canvas()), settings.samples_per_launch) {}

Progress Band::advance(Sink& sink, double seconds) {
  if (!std::exchange(started_, true)) start_sums();
  const Stopwatch elapsed;
  do {
    work(seconds - elapsed.seconds());
    renderer_.engine().memory().wait();
  } while (!exposure_.done() && elapsed.seconds() < seconds);
  const Progress progress{exposure_.fraction(raster_), elapsed.seconds()};
  if (exposure_.done()) write(sink);
  return progress;
}

void Band::start_sums() {
  Memory& memory = renderer_.engine().memory();
  std::uint32_t* light = renderer_.canvas().light;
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
  const Canvas& canvas = renderer_.canvas();
  exposure_.advance(renderer_.engine(), *scene_, canvas);
  if (exposure_.done() && canvas.light != nullptr && canvas.rgb != nullptr) {
    renderer_.engine().develop(canvas, 3 * raster_.pixels(), settings_.samples);
  }
}

void Band::write(Sink& sink) {
  Memory& memory = renderer_.engine().memory();
  const Output& output = settings_.output;
  const Canvas& canvas = renderer_.canvas();
  const auto put = [&](const char* array, const auto* source, int channels) {
    sink.put(array, box_of(settings_, item_, channels),
             download(memory, source, channels * raster_.pixels()));
  };
  if (scene_ && raster_.rows.first == 0) {
    sink.put("/max_iterations", {{item_ / settings_.bands()}, {1}},
             std::vector{static_cast<int>(scene_->limit)});
  }
  if (output.iterations) put("/iterations", canvas.iterations, 1);
  if (output.smooth) put("/smooth", canvas.smooth, 1);
  if (output.light) put("/light", canvas.light, 3);
  if (output.stores_rgb()) put("/rgb", canvas.rgb, 3);
  if (png_.empty()) return;
  const int bytes = 3 * raster_.pixels();
  sink.later(bytes, [path = png_, shape = PngShape{output.width, output.height},
                     rgb = download(memory, canvas.rgb, bytes)](Part& /*part*/) {
    write_png(path, shape, rgb);
  });
}

void Band::state(Archive& archive) {
  archive(started_, exposure_);
  renderer_.canvas_state(archive);
}

}  // namespace kiln::mandelbrot
