#include "host/wave/history.hpp"

#include <algorithm>
#include <cmath>

namespace kiln::wave {
namespace {

std::int64_t restart_count(const Schedule& schedule, std::int64_t segment_samples) {
  return std::max<std::int64_t>(divide_up(History::all_samples(schedule), segment_samples) - 2, 0);
}

}  // namespace

History::History(Engine& engine, const Schedule& schedule, const Storage& storage, Blend blend,
                 std::int64_t segment_samples)
    : engine_(engine),
      steps_(schedule.steps),
      stride_(schedule.warp.stride()),
      blend_(blend),
      samples_(segment_samples),
      restarts_(restart_count(schedule, segment_samples)) {
  for (Buffer<float>& sample : samples_) sample = {engine.memory(), storage.field.size};
  for (Restart& restart : restarts_)
    restart.copy = {engine.memory(), Wavefield::state_size(storage)};
}

std::int64_t History::all_samples(const Schedule& schedule) {
  return schedule.steps.count() / schedule.warp.stride();
}

std::int64_t History::leanest_segment(const Schedule& schedule, const Storage& storage) {
  const std::int64_t samples = all_samples(schedule);
  const double restart_cost =
      static_cast<double>(Wavefield::state_size(storage)) / static_cast<double>(storage.field.size);
  const double segments = std::round(std::sqrt(static_cast<double>(samples) / restart_cost));
  return divide_up(samples, std::max<std::int64_t>(static_cast<std::int64_t>(segments), 1));
}

double History::bytes(const Schedule& schedule, const Storage& storage,
                      std::int64_t segment_samples) {
  return (static_cast<double>(segment_samples) * static_cast<double>(storage.field.size) +
          static_cast<double>(restart_count(schedule, segment_samples)) *
              static_cast<double>(Wavefield::state_size(storage))) *
         sizeof(float);
}

void History::clear() {
  for (Restart& restart : restarts_) restart.saved = false;
  wait_for(0);
}

void History::wait_for(std::int64_t segment) {
  segment_ = segment;
  earliest_ = steps_.last + 1;
  latest_ = steps_.first;
}

const float* History::at(std::int64_t step) const {
  return samples_[samples_after(step) % std::ssize(samples_)].data();
}

void History::observe(Propagator& forward) {
  const std::int64_t step = forward.step();
  const std::int64_t place = samples_after(step) % std::ssize(samples_);
  if (segment_of(step) == segment_) {
    engine_.record(forward.field().fields(), blend_, samples_[place].data());
    earliest_ = std::min(earliest_, step);
    latest_ = step;
  }
  // A segment's last sample is where the segment after it starts.
  const std::int64_t index = segment_of(step) - 2;
  if (place != 0 || index < 0 || restarts_[index].saved) return;
  forward.field().save(restarts_[index].copy.data());
  restarts_[index].saved = true;
}

void History::rewind(Propagator& forward, std::int64_t step) {
  wait_for(segment_of(step));
  // After a checkpoint some copies are missing, and the replay passes by to make them.
  for (auto index = std::max<std::int64_t>(segment_ - 1, 0); index < std::ssize(restarts_);
       ++index) {
    if (!restarts_[index].saved) continue;
    return forward.rewind(steps_.last - (index + 2) * std::ssize(samples_) * stride_,
                          restarts_[index].copy.data());
  }
  forward.rewind(steps_.first, nullptr);
}

}  // namespace kiln::wave
