// Shot gathers in SEG-Y. A shot is the traces of one field record and source position.

#include <algorithm>
#include <limits>
#include <map>

#include "host/core/error.hpp"
#include "host/io/segy.hpp"
#include "host/wave/observed.hpp"

namespace kiln::wave {
namespace {

using Kind = segy::Recording::Kind;

struct Trace {
  std::int64_t place;  ///< In the file.
  segy::Recording header;
};

/// Leaves out time breaks, geophones and the like.
std::vector<Trace> read_headers(const segy::Reader& reader) {
  std::vector<Trace> traces;
  for (std::int64_t place = 0; place < reader.traces(); ++place) {
    const segy::Recording header = reader.recording(place);
    if (header.kind == Kind::other) continue;
    if (header.delay_milliseconds != 0) {
      fail("trace {} starts at {} ms (bytes 109-110), but traces must start when the source fires",
           place + 1, header.delay_milliseconds);
    }
    traces.push_back({place, header});
  }
  if (traces.empty()) fail("no trace holds pressure: bytes 29-30 must be 0, 1 or 11");
  if (std::ranges::all_of(traces,
                          [](const Trace& trace) { return trace.header.group == Position{}; }))
    fail("its trace headers give no receiver positions (bytes 41-44 and 81-88)");
  return traces;
}

std::vector<std::vector<Trace>> group_by_shot(std::vector<Trace> traces) {
  std::map<int, Position> live_sources;
  for (const auto& [place, header] : traces) {
    if (header.kind == Kind::pressure) live_sources.try_emplace(header.field_record, header.source);
  }
  std::map<std::pair<int, Position>, std::size_t> shot_of;
  std::vector<std::vector<Trace>> shots;
  for (Trace& trace : traces) {
    segy::Recording& header = trace.header;
    // A dead trace's positions are often left blank.
    if (header.kind == Kind::dead && header.source == Position{} &&
        live_sources.contains(header.field_record))
      header.source = live_sources[header.field_record];
    const auto [entry, is_new] =
        shot_of.try_emplace({header.field_record, header.source}, shots.size());
    (is_new ? shots.emplace_back() : shots[entry->second]).push_back(trace);
  }
  return shots;
}

class ObservedSegy final : public Observed {
 public:
  explicit ObservedSegy(const Path& name) {
    const segy::Reader reader(name);
    path = name;
    samples = reader.samples();
    sample_interval = reader.sample_interval();
    if (sample_interval == 0 || samples < 2)
      fail("its headers give no sample interval, or just one sample");

    shots_ = group_by_shot(read_headers(reader));
    shots = std::ssize(shots_);
    for (const auto& traces : shots_) receivers = std::max(receivers, std::ssize(traces));
    for (const auto& traces : shots_) {
      source_positions.push_back(traces[0].header.source);
      for (const auto& [place, header] : traces) {
        receiver_positions.push_back(header.group);
        for (int axis = 0; axis < 3 && header.kind == Kind::pressure; ++axis)
          rounding[axis] = std::max(rounding[axis], header.rounding[axis]);
      }
      receiver_positions.insert(receiver_positions.end(), receivers - traces.size(),
                                traces.back().header.group);
    }
  }

  void read(std::int64_t shot, ReceiverRange range, std::int64_t count,
            float* values) const override {
    const segy::Reader reader(path);
    const std::vector<Trace>& traces = shots_[shot];
    std::vector<float> whole(samples);
    for (std::int64_t i = range.first; i < range.first + range.count; ++i, values += count) {
      if (i >= std::ssize(traces) || traces[i].header.kind == Kind::dead) {
        std::fill_n(values, count, std::numeric_limits<float>::quiet_NaN());
        continue;
      }
      reader.read(traces[i].place, whole);
      std::transform(whole.begin(), whole.begin() + count, values,
                     [&](float value) { return value * traces[i].header.scale; });
    }
  }

 private:
  std::vector<std::vector<Trace>> shots_;
};

}  // namespace

std::unique_ptr<Observed> open_observed_segy(const Path& path) {
  return std::make_unique<ObservedSegy>(path);
}

}  // namespace kiln::wave
