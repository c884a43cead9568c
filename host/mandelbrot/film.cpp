#include "host/mandelbrot/film.hpp"

#include "host/io/png_writer.hpp"
#include "host/mandelbrot/output.hpp"
#include "host/run/host_memory.hpp"
#include "host/run/sink.hpp"

namespace kiln::mandelbrot {
namespace {

template <class T>
T* allocate_if(bool needed, Buffer<T>& buffer, Memory& memory, std::int64_t size) {
  if (needed) buffer = Buffer<T>(memory, size);
  return buffer.data();
}

/// Shows the values to the host a slab at a time, as pinning its memory is slow.
template <class T, class Visit>
void view_slabs(Memory& memory, const T* values, const Box& whole, const Visit& visit) {
  for_each_slab(whole, slab_bytes / sizeof(T), [&](const Box& box) {
    const std::size_t count = element_count(box.count);
    visit(box, std::span(static_cast<const T*>(memory.view(values, count * sizeof(T))), count));
    values += count;
  });
}

}  // namespace

Film::Film(const Settings& settings, Memory& memory, const Coloring& coloring) : memory_(&memory) {
  const Output& output = settings.output;
  const int pixels = settings.band(0).pixels();
  canvas_ = {.coloring = coloring,
             .iterations = allocate_if(output.iterations, iterations_, memory, pixels),
             .smooth = allocate_if(output.smooth, smooth_, memory, pixels),
             .rgb = allocate_if(output.needs_rgb(), rgb_, memory, 3 * pixels),
             .light = allocate_if(settings.needs_light(), light_, memory, 3 * pixels)};
}

double Film::bytes(const Settings& settings) {
  const Output& output = settings.output;
  const int pixel_bytes = (output.iterations ? 4 : 0) + (output.smooth ? 8 : 0) +
                          (output.needs_rgb() ? 3 : 0) + (settings.needs_light() ? 12 : 0);
  return static_cast<double>(settings.band(0).pixels()) * pixel_bytes;
}

void Film::write(const Settings& settings, std::int64_t item, const Path& png, Sink& sink) {
  written_ = sink.later(0, [&settings, item, png, memory = memory_, canvas = canvas_](Part& part) {
    const Output& output = settings.output;
    const auto put = [&](const char* array, const auto* values, int channels) {
      view_slabs(*memory, values, box_of(settings, item, channels),
                 [&](const Box& box, auto slab) { part.put(array, box, slab.data()); });
    };
    if (output.iterations) put("/iterations", canvas.iterations, 1);
    if (output.smooth) put("/smooth", canvas.smooth, 1);
    if (output.light) put("/light", canvas.light, 3);
    if (output.stores_rgb()) put("/rgb", canvas.rgb, 3);
    if (png.empty()) return;
    PngWriter writer(png, {output.width, output.height});
    view_slabs(*memory, canvas.rgb, box_of(settings, item, 3),
               [&](const Box& /*box*/, auto rows) { writer.write(rows); });
  });
}

void Film::wait() const {
  if (written_.valid()) written_.wait();
}

void Film::state(Archive& archive) {
  const auto transfer = [&](const auto&... buffers) {
    (archive_memory(archive, *memory_, buffers.data(), buffers.bytes()), ...);
  };
  transfer(iterations_, smooth_, rgb_, light_);
}

}  // namespace kiln::mandelbrot
