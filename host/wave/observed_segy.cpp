// Shot gathers in SEG-Y. A shot is the traces of one field record and source position.

#include <algorithm>
#include <limits>
#include <map>

#include "host/core/error.hpp"
#include "host/io/segy.hpp"
#include "host/wave/observed.hpp"

namespace kiln::wave {
namespace {

class ObservedSegy final : public Observed {
 public:
  explicit ObservedSegy(const Path& name) {
    const segy::Reader reader(name);
    path = name;
    samples = reader.samples();
    sample_interval = reader.sample_interval();
    if (sample_interval == 0 || samples < 2)
      fail("its headers give no sample interval, or just one sample");

    std::map<std::pair<int, Position>, std::size_t> shot_of;
    std::vector<std::vector<Position>> groups;
    for (std::int64_t trace = 0; trace < reader.traces(); ++trace) {
      const segy::Recording recording = reader.recording(trace);
      if (recording.delay_milliseconds != 0) {
        fail(
            "trace {} starts at {} ms (bytes 109-110), but traces must start when the source fires",
            trace + 1, recording.delay_milliseconds);
      }
      const auto [entry, is_new] =
          shot_of.try_emplace({recording.field_record, recording.source}, groups.size());
      if (is_new) {
        source_positions.push_back(recording.source);
        groups.emplace_back();
        traces_.emplace_back();
      }
      groups[entry->second].push_back(recording.group);
      traces_[entry->second].push_back(recording.dead ? missing : trace);
      for (int axis = 0; axis < 3; ++axis)
        rounding[axis] = std::max(rounding[axis], recording.rounding[axis]);
      receivers = std::max(receivers, std::ssize(groups[entry->second]));
    }
    shots = std::ssize(groups);
    for (std::vector<Position>& group : groups) {
      receiver_positions.insert(receiver_positions.end(), group.begin(), group.end());
      receiver_positions.insert(receiver_positions.end(), receivers - group.size(), group.back());
    }
  }

  void read(std::int64_t shot, ReceiverRange range, std::int64_t count,
            float* values) const override {
    const segy::Reader reader(path);
    const std::vector<std::int64_t>& traces = traces_[shot];
    std::vector<float> whole(samples);
    for (std::int64_t i = range.first; i < range.first + range.count; ++i) {
      if (i < std::ssize(traces) && traces[i] != missing) {
        reader.read(traces[i], whole);
      } else {
        std::ranges::fill(whole, std::numeric_limits<float>::quiet_NaN());
      }
      values = std::copy_n(whole.begin(), count, values);
    }
  }

 private:
  static constexpr std::int64_t missing = -1;

  std::vector<std::vector<std::int64_t>> traces_;  ///< Their places in the file, by shot.
};

}  // namespace

std::unique_ptr<Observed> open_observed_segy(const Path& path) {
  return std::make_unique<ObservedSegy>(path);
}

}  // namespace kiln::wave
