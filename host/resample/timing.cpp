#include "host/resample/timing.hpp"

#include <algorithm>
#include <bit>
#include <numbers>
#include <numeric>

#include "cuda/maths/random.hpp"
#include "host/core/parallel.hpp"

namespace kiln::resample {
namespace {

using std::numbers::pi;

/// In samples. It is far outside any signal, and a time further out is moved to it.
constexpr double furthest = 0x1p45;

/// Each kind has random numbers of its own, so that adding one leaves the others as they were.
double random_jitter(const Settings& settings, std::int64_t item, std::int64_t output) {
  const Jitter& jitter = settings.jitter;
  const auto uniform_pair = [&](int kind) {
    const auto [word] = random_words(settings.seed, Purpose::clock_jitter, item, 4 * output + kind);
    return std::pair{uniform_double(word[0], word[1]), uniform_double(word[2], word[3])};
  };
  double seconds = 0;
  if (jitter.uniform_peak > 0) seconds += jitter.uniform_peak * (2 * uniform_pair(0).first - 1);
  if (jitter.triangular_peak > 0) {
    const auto [a, b] = uniform_pair(1);
    seconds += jitter.triangular_peak * (a - b);
  }
  if (jitter.gaussian_rms > 0) {
    const auto [a, b] = uniform_pair(2);
    seconds += jitter.gaussian_rms * std::sqrt(-2 * std::log(a)) * std::cos(2 * pi * b);
  }
  return seconds;
}

Position bounded_at(const Clock& clock, double tick) {
  return clock.at(std::clamp(tick, -furthest / clock.step, furthest / clock.step));
}

}  // namespace

void find_positions(const Settings& settings, const Signal& signal, std::int64_t first,
                    std::span<Position> positions) {
  const Jitter& jitter = settings.jitter;
  const bool listed = !settings.times.empty();
  const Clock& clock = listed ? signal.design.by_time : signal.design.by_output;
  const Clock cycles = Clock::with_step(jitter.sine_hz, 1, listed ? 1 : signal.rate);
  for (std::int64_t output = first; Position& position : positions) {
    const double tick = listed ? settings.times[output] : static_cast<double>(output);
    double seconds = random_jitter(settings, signal.index, output);
    if (jitter.sine_peak > 0) {
      seconds += jitter.sine_peak * std::sin(2 * pi * bounded_at(cycles, tick).fraction);
    }
    if (!jitter.offsets.empty()) seconds += jitter.offsets[output];
    position = moved(bounded_at(clock, tick),
                     std::clamp(seconds * signal.design.by_time.step, -furthest, furthest));
    ++output;
  }
}

// They are dealt into stretches of equal length, which are then sorted side by side.
LargeVector<Listed> in_order_of_time(std::span<const Position> positions, Range wholes) {
  constexpr int stretch_bits = 10;
  const int width = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(wholes.count)));
  const int shift = std::max(width - stretch_bits, 0);
  const auto stretch_of = [&](Position position) {
    return (position.whole - wholes.first) >> shift;
  };
  std::vector<std::int64_t> starts((1 << stretch_bits) + 1);
  for (const Position& position : positions) ++starts[stretch_of(position) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  LargeVector<Listed> order(positions.size());
  std::vector<std::int64_t> ends = starts;
  for (std::int64_t output = 0; const Position& position : positions) {
    order[ends[stretch_of(position)]++] = {position.whole, output++};
  }
  parallel_for(1 << stretch_bits, 1, [&](std::int64_t i, std::int64_t) {
    const std::span stretch(order.data() + starts[i], order.data() + ends[i]);
    if (std::ranges::is_sorted(stretch, {}, &Listed::whole)) return;
    std::ranges::sort(stretch, {}, &Listed::whole);
  });
  return order;
}

}  // namespace kiln::resample
