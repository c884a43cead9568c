#include "host/mandelbrot/limit_search.hpp"

namespace kiln::mandelbrot {
namespace {

constexpr int growth = 4;
/// The share of points that the last rise may have changed. Counts near the set fall off as 1 / n
/// or faster, so all further rises would change a third of that.
constexpr double tolerated_change = 1e-3;

bool has_settled(const std::vector<int>& counts, int limit) {
  const auto changed = std::ranges::count_if(counts, [&](int n) { return n > limit / growth; });
  const auto escaped = std::ranges::count_if(counts, [](int n) { return n > 0; });
  // Deep frames are blank until their first points escape.
  const bool begun = escaped > changed || std::ranges::count(counts, Escape::undecided) == 0;
  return begun &&
         static_cast<double>(changed) <= tolerated_change * static_cast<double>(counts.size());
}

}  // namespace

std::optional<int> LimitSearch::advance(const Settings& settings, Renderer& renderer,
                                        std::int64_t frame, double seconds) {
  if (settings.view.max_iterations) return settings.view.max_iterations;
  if (frame != frame_) *this = {};
  frame_ = frame;
  if (settled_) return limit_;

  const Raster pilot = settings.pilot();
  const auto scene = renderer.scene(frame, pilot, settings.pilot_coarseness(), limit_, seconds);
  if (!scene) return std::nullopt;

  Engine& engine = renderer.engine();
  const Canvas canvas{.inside_count = Escape::inside, .iterations = renderer.pilot_counts()};
  exposure_.advance(engine, *scene, canvas);
  if (!exposure_.done()) return std::nullopt;

  std::vector<int> counts(pilot.pixels());
  engine.memory().download(counts.data(), canvas.iterations, counts.size() * sizeof(int));
  exposure_ = {};
  settled_ = has_settled(counts, limit_) || limit_ >= highest;
  if (settled_) return limit_;
  limit_ *= growth;
  return std::nullopt;
}

}  // namespace kiln::mandelbrot
