#include "host/wave/gather.hpp"

#include <algorithm>
#include <limits>

#include "host/core/parallel.hpp"
#include "host/wave/output.hpp"
#include "host/wave/points.hpp"

namespace kiln::wave {
namespace {

/// Traces are unwarped and written in blocks of about this many samples.
constexpr std::int64_t block_samples = 8 << 20;
/// A thread takes the receivers whose samples at one time fill a cache line.
constexpr std::int64_t receivers_together = 16;

}  // namespace

Gather::Gather(const Settings& settings, const TraceUnwarper& unwarper, NodeRange planes,
               std::int64_t shot, double scale)
    : settings_(&settings),
      unwarper_(&unwarper),
      top_slab_(planes.begin == 0),
      shot_(shot),
      scale_(scale) {
  if (!settings.write_traces && !settings.observed) return;
  const Grid& grid = settings.medium.grid;
  for (const Position& position : settings.survey.receivers(shot)) {
    if (!grid.contains(position) || grid.on_free_surface(position)) {
      point_of_.push_back(top_slab_ ? outside : in_another_slab);
      continue;
    }
    const GridPoint point = locate(grid, position);
    const bool own = planes.contains(point.corner[2] + point_radius - 1);
    point_of_.push_back(own ? std::ssize(points_) : in_another_slab);
    if (own) points_.push_back(point);
  }
  recording_.reserve(unwarper.recorded() * points_.size());
  std::ranges::fill(add_rows(1), 0.0F);
}

double Gather::peak_bytes(const Settings& settings, const TraceUnwarper& unwarper) {
  const auto receivers = static_cast<double>(settings.survey.receivers_per_shot());
  const double block =
      std::min<double>(receivers * static_cast<double>(settings.timing.samples), block_samples);
  // One is recorded while the one before it is written.
  const double recordings = settings.survey.shots > 1 ? 2 : 1;
  return (recordings * receivers * static_cast<double>(unwarper.recorded()) + block) *
             sizeof(float) +
         3 * receivers * sizeof(GridPoint);
}

std::span<float> Gather::add_rows(std::int64_t count) {
  recording_.resize(recording_.size() + count * points_.size());
  return std::span(recording_).last(count * points_.size());
}

void Gather::write(Sink& sink) && {
  const std::size_t bytes = recording_.size() * sizeof(float) + points_.size() * sizeof(GridPoint);
  sink.later(bytes, [gather = std::move(*this)](Part& part) { gather.write_to(part); });
}

void Gather::write_to(Part& part) const {
  if (top_slab_) write_positions(part, settings_->survey, shot_);
  const std::int64_t samples = settings_->timing.samples;
  const auto is_foreign = [](std::int64_t point) { return point == in_another_slab; };
  for (auto end = point_of_.begin(); end != point_of_.end();) {
    const auto begin = std::find_if_not(end, point_of_.end(), is_foreign);
    end = std::find_if(begin, point_of_.end(), is_foreign);
    for_each_slab({{shot_, begin - point_of_.begin(), 0}, {1, end - begin, samples}},
                  std::max(block_samples, samples), [&](const Box& box) {
                    part.put("/traces", box, traces({box.start[1], box.count[1]}).data());
                  });
  }
}

LargeVector<float> Gather::traces(ReceiverRange receivers) const {
  const std::int64_t samples = settings_->timing.samples;
  LargeVector<float> values(receivers.count * samples);
  parallel_for(receivers.count, receivers_together, [&](std::int64_t begin, std::int64_t end) {
    unwarp(receivers.first + begin, receivers.first + end,
           std::span(values).subspan(begin * samples));
  });
  return values;
}

void Gather::unwarp(std::int64_t begin, std::int64_t end, std::span<float> traces) const {
  const std::int64_t recorded = unwarper_->recorded();
  const std::int64_t samples = settings_->timing.samples;
  LargeVector<float> columns((end - begin) * recorded);
  for (std::int64_t time = 0; time < recorded; ++time) {
    for (std::int64_t receiver = begin; receiver < end; ++receiver) {
      const std::int64_t point = point_of_[receiver];
      if (point >= 0)
        columns[(receiver - begin) * recorded + time] =
            recording_[time * std::ssize(points_) + point];
    }
  }
  thread_local Fourier fourier;
  for (std::int64_t i = 0; i < end - begin; ++i) {
    const auto trace = traces.subspan(i * samples, samples);
    if (point_of_[begin + i] < 0) {
      std::ranges::fill(trace, std::numeric_limits<float>::quiet_NaN());
    } else {
      (*unwarper_)(std::span(columns).subspan(i * recorded, recorded), scale_, trace, fourier);
    }
  }
}

}  // namespace kiln::wave
