#include "host/wave/propagator.hpp"

#include <algorithm>

#include "host/core/stopwatch.hpp"

namespace kiln::wave {

std::int64_t rows_in_stretch(std::int64_t values) {
  constexpr std::int64_t buffer_values = 4 << 20;
  constexpr std::int64_t most_rows = 1024;
  return std::clamp<std::int64_t>(buffer_values / std::max<std::int64_t>(values, 1), 1, most_rows);
}

Propagator::Propagator(Engine& engine, const Settings& settings, const Storage& storage, Team& team)
    : memory_(engine.memory()),
      field_(engine, settings.medium, storage, settings.timing.step, settings.wavelet.frequency,
             team) {}

double Propagator::bytes(const Storage& storage, std::int64_t points) {
  return storage.bytes() + injection_bytes(storage, points) +
         static_cast<double>(rows_in_stretch(points) * points * sizeof(float));
}

void Propagator::start(const Sources& sources, std::int64_t step) {
  sources_ = &sources;
  nodes_.assign(memory_, sources.injection.nodes);
  first_tap_.assign(memory_, sources.injection.first_tap);
  taps_.assign(memory_, sources.injection.taps);
  rewind(step, nullptr);
  memory_.wait();
}

void Propagator::rewind(std::int64_t step, const float* copy) {
  step_ = step;
  if (copy == nullptr) {
    field_.set_at_rest();
  } else {
    field_.restore(copy);
  }
}

std::int64_t Propagator::reach(double seconds) const {
  const auto longest = static_cast<double>(rows_in_stretch(std::ssize(sources_->pulses)));
  return step_ + static_cast<std::int64_t>(std::clamp(steps_per_second_ * seconds, 1.0, longest));
}

double Propagator::run_to(std::int64_t end, const std::function<void()>& after_each_step) {
  const LargeVector<float> amplitudes = sources_->amplitudes(step_, end);
  amplitudes_.assign(memory_, amplitudes);
  const InjectionMatrix& matrix = sources_->injection;
  const Injection injection{std::ssize(matrix.nodes), nodes_.data(), first_tap_.data(),
                            taps_.data(), matrix.bounds};

  const Stopwatch computing;
  const std::int64_t steps = end - step_;
  for (std::size_t row = 0; step_ < end; row += sources_->pulses.size()) {
    field_.step();
    if (row < amplitudes.size()) field_.inject(injection, amplitudes_.data() + row);
    ++step_;
    after_each_step();
  }
  memory_.wait();
  const double seconds = computing.seconds();
  steps_per_second_ = static_cast<double>(steps) / seconds;
  return seconds;
}

}  // namespace kiln::wave
