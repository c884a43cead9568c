#include "host/wave/segy_export.hpp"

#include <algorithm>
#include <cmath>

#include "host/io/segy.hpp"

namespace kiln::wave {
namespace {

constexpr double microsecond = 1e-6;
constexpr std::int64_t block_values = 3 << 20;

/// Raises the layout's largest coordinate and depth to those in an array of positions.
void take_in_positions(const hdf5::Dataset& positions, segy::Writer::Layout& layout) {
  for_each_slab(Box::whole(positions.shape()), block_values, [&](const Box& box) {
    const auto values = positions.read<double>(box);
    for (std::size_t i = 0; i < values.size(); ++i) {
      double& largest = i % 3 == 2 ? layout.largest_depth : layout.largest_coordinate;
      largest = std::max(largest, std::abs(values[i]));
    }
  });
}

Position mean_source(const hdf5::Dataset& sources, std::int64_t shot) {
  const std::int64_t count = sources.shape()[1];
  const auto values = sources.read<double>({{shot, 0, 0}, {1, count, 3}});
  Position mean{};
  for (std::size_t i = 0; i < values.size(); ++i)
    mean[i % 3] += values[i] / static_cast<double>(count);
  return mean;
}

}  // namespace

void check_segy_fits(const Setting& segy, const Settings& settings) {
  const Timing& timing = settings.timing;
  const double interval = timing.sample_interval / microsecond;
  if (std::abs(interval - std::round(interval)) > 1e-6 * interval ||
      interval > segy::max_interval_microseconds) {
    segy.refuse(
        "SEG-Y needs a time.sample_interval of whole microseconds, from 1 to {}, and it is {:g} "
        "microseconds",
        segy::max_interval_microseconds, interval);
  }
  if (timing.samples > segy::max_samples) {
    segy.refuse(
        "SEG-Y holds at most {} samples a trace, and time.duration and time.sample_interval give "
        "{}",
        segy::max_samples, timing.samples);
  }
  const std::int64_t traces = settings.survey.shots * settings.survey.receivers_per_shot();
  if (traces == 0 || traces > segy::max_traces)
    segy.refuse("SEG-Y holds from 1 to {} traces, and there are {}", segy::max_traces, traces);
  for (const auto* positions :
       {&settings.survey.source_positions, &settings.survey.receiver_positions}) {
    for (const Position& position : *positions) {
      // Half the range, since receivers may be offsets from the sources.
      if (std::hypot(position[0], position[1], position[2]) > segy::max_coordinate / 2) {
        segy.refuse("SEG-Y cannot hold the position ({}, {}, {})", position[0], position[1],
                    position[2]);
      }
    }
  }
}

void export_segy(const hdf5::File& result, const Path& path) {
  const hdf5::Dataset traces = result.dataset("/traces");
  const hdf5::Dataset sources = result.dataset("/source_position");
  const hdf5::Dataset receivers = result.dataset("/receiver_position");
  const Shape shape = traces.shape();
  const std::int64_t samples = shape[2];
  const double interval = result.dataset("/time").read<double>({{1}, {1}})[0];

  segy::Writer::Layout layout{samples, std::llround(interval / microsecond), shape[1], 0, 0};
  take_in_positions(sources, layout);
  take_in_positions(receivers, layout);
  segy::Writer writer(path, layout,
                      {"Synthetic acoustic pressure from kiln-wave " KILN_VERSION,
                       "Field record: shot, from 1. Trace number: receiver, from 1",
                       "Metres. Source depth is z, and receiver elevation is -z",
                       "Receivers outside the model are dead traces"});

  for (std::int64_t shot = 0; shot < shape[0]; ++shot) {
    const Position source = mean_source(sources, shot);
    for_each_slab({{shot, 0, 0}, {1, shape[1], samples}}, block_values, [&](const Box& box) {
      const auto values = traces.read<float>(box);
      const auto group = receivers.read<double>({box.start, {1, box.count[1], 3}});
      for (std::int64_t i = 0; i < box.count[1]; ++i) {
        writer.append(
            {shot, box.start[1] + i, source, {group[3 * i], group[3 * i + 1], group[3 * i + 2]}},
            std::span(values).subspan(i * samples, samples));
      }
    });
  }
  writer.close();
}

}  // namespace kiln::wave
