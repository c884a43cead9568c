#include "host/wave/gather.hpp"

#include <algorithm>
#include <limits>

#include "host/core/parallel.hpp"
#include "host/wave/points.hpp"

namespace kiln::wave {
namespace {

/// Traces are unwarped and written in blocks of about this many samples.
constexpr std::int64_t block_samples = 8 << 20;
/// A thread takes the receivers whose samples at one time fill a cache line.
constexpr std::int64_t receivers_together = 16;

void put_positions(Part& part, const std::string& array, std::int64_t shot,
                   const std::vector<Position>& positions) {
  if (!positions.empty())
    part.put(array, {{shot, 0, 0}, {1, std::ssize(positions), 3}}, positions[0].data());
}

}  // namespace

Gather::Gather(const Settings& settings, const TraceUnwarper& unwarper, std::int64_t shot,
               double scale)
    : settings_(&settings), unwarper_(&unwarper), shot_(shot), scale_(scale) {
  if (!settings.write_traces) return;
  for (const Position& position : settings.survey.receivers(shot)) {
    const bool inside = settings.medium.grid.contains(position);
    point_of_.push_back(inside ? std::ssize(points_) : -1);
    if (inside) points_.push_back(locate(settings.medium.grid, position));
  }
  recording_.reserve(unwarper.recorded() * points_.size());
  std::ranges::fill(add_rows(1), 0.0F);
}

double Gather::peak_bytes(const Settings& settings, const TraceUnwarper& unwarper) {
  const auto receivers = static_cast<double>(settings.survey.receiver_positions.size());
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
  std::vector<Position> sources;
  for (const Source& source : settings_->survey.sources(shot_)) sources.push_back(source.position);
  put_positions(part, "/source_position", shot_, sources);
  put_positions(part, "/receiver_position", shot_, settings_->survey.receivers(shot_));

  const std::int64_t samples = settings_->timing.samples;
  LargeVector<float> traces;
  for_each_slab({{shot_, 0, 0}, {1, std::ssize(point_of_), samples}},
                std::max(block_samples, samples), [&](const Box& box) {
                  traces.resize(element_count(box.count));
                  parallel_for(box.count[1], receivers_together,
                               [&](std::int64_t begin, std::int64_t end) {
                                 unwarp(box.start[1] + begin, box.start[1] + end,
                                        std::span(traces).subspan(begin * samples));
                               });
                  part.put("/traces", box, traces.data());
                });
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
