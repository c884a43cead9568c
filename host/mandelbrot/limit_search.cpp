#include "host/mandelbrot/limit_search.hpp"

namespace kiln::mandelbrot {
namespace {

constexpr int growth = 4;
/// The share of points that the last rise may have changed. Counts near the set fall off as 1 / n
/// or faster, so all further rises would change a third of that.
constexpr double tolerated_change = 1e-3;

/// Blank copies are costly from this limit on, so a scout goes ahead. It spans a square around the
/// frame: by the maximum principle, the first points to escape are on the edge.
constexpr int first_scouted = 1 << 18;
constexpr int scout_side = 7;
constexpr Raster scout{scout_side, scout_side, {0, scout_side}};

double scout_coarseness(const Output& output) {
  return std::max(output.width, output.height) / (scout_side - 1.0);
}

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

  const Raster pilot = scouting_ ? scout : settings.pilot();
  const double coarseness =
      scouting_ ? scout_coarseness(settings.output) : settings.pilot_coarseness();
  const auto scene = renderer.scene(frame, pilot, coarseness, limit_, seconds);
  if (!scene) return std::nullopt;

  Engine& engine = renderer.engine();
  const Canvas canvas{.inside_count = Escape::inside, .iterations = renderer.pilot_counts()};
  exposure_.advance(engine, *scene, canvas);
  if (!exposure_.done()) return std::nullopt;

  std::vector<int> counts(pilot.pixels());
  engine.memory().download(counts.data(), canvas.iterations, counts.size() * sizeof(int));
  judge(counts);
  return settled_ ? std::optional(limit_) : std::nullopt;
}

void LimitSearch::judge(const std::vector<int>& counts) {
  const bool blank = std::ranges::max(counts) < 0;
  // Once points escape, it no longer matters which of the others are known to be inside.
  exposure_ = blank || scouting_ ? Exposure() : Exposure({1, 0}, 1);
  const bool costly =
      blank && 2 * std::ranges::count(counts, Escape::undecided) > std::ssize(counts);
  if (scouting_ && !costly) {
    scouting_ = false;
  } else if (has_settled(counts, limit_)) {
    settled_ = true;
  } else if (limit_ >= highest) {
    settled_ = true;
    if (blank) limit_ = given_up;
  } else {
    limit_ *= growth;
    scouting_ =
        costly && limit_ >= first_scouted && (scouting_ || std::ssize(counts) > scout.pixels());
  }
}

}  // namespace kiln::mandelbrot
