#pragma once

#include <memory>
#include <optional>

#include "host/mandelbrot/engine.hpp"
#include "host/mandelbrot/film.hpp"
#include "host/mandelbrot/reference.hpp"
#include "host/mandelbrot/settings.hpp"

namespace kiln::mandelbrot {

/// What all work items share: the engine, the reference orbit, and two films, so that one
/// band is drawn while the last is written.
class Renderer {
 public:
  Renderer(const Settings& settings, const Backend& backend);

  Engine& engine() { return *engine_; }
  Reference& reference() { return reference_; }
  Film& film() { return film_; }
  int* pilot_counts() const { return pilot_counts_.data(); }

  /// A scene of the frame, whose pixels may be `coarseness` times as wide. It is absent until the
  /// reference is long enough, which this works on for about that long.
  std::optional<Scene> scene(std::int64_t frame, Raster raster, double coarseness, int limit,
                             double seconds);

  /// Takes the other film, once it has been written.
  void change_film();

  /// Saves or restores the arrays.
  void canvas_state(Archive& archive);

 private:
  void upload_reference();

  const Settings& settings_;
  std::unique_ptr<Engine> engine_;
  Reference reference_;
  Complex center_;
  bool on_real_axis_;

  Buffer<Complex> values_;
  Buffer<int> exponents_;
  Buffer<Leap> leaps_;
  /// The reference for proofs in frames that are not deep: 0, c.
  Buffer<Complex> short_values_;
  Buffer<int> short_exponents_;

  Buffer<Light> map_;
  Buffer<std::uint8_t> srgb_;
  Buffer<std::uint8_t> tile_inside_;
  Buffer<int> pilot_counts_;
  Film film_;
  Film other_film_;
};

}  // namespace kiln::mandelbrot
