#include "host/wave/observed.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/error.hpp"
#include "host/core/machine.hpp"
#include "host/core/text.hpp"
#include "host/io/array_format.hpp"
#include "host/io/labelled.hpp"
#include "host/io/segy.hpp"

namespace kiln::wave {
namespace {

class ObservedResult final : public Observed {
 public:
  explicit ObservedResult(const Path& name)
      : file_(hdf5::File::open(name)), traces_(dataset("/traces", 3)) {
    if (file_.contains("/shard")) fail("it is a shard; merge the shards first");
    path = name;
    const Shape shape = traces_.shape();
    if (unchecked_count(shape) == 0 || shape[2] < 2)
      fail("/traces has the shape {}", format_shape(shape));
    shots = shape[0];
    receivers = shape[1];
    samples = shape[2];
    sources = dataset("/source_position", 3).shape()[1];
    source_positions = read_positions("/source_position", std::max<std::int64_t>(sources, 1));
    receiver_positions = read_positions("/receiver_position", receivers);
    read_times();
  }

  void read(std::int64_t shot, ReceiverRange range, std::int64_t count,
            float* values) const override {
    try {
      traces_.read({{shot, range.first, 0}, {1, range.count, count}},
                   hdf5::library_type(ElementType::float32), values);
      unpack(traces_, std::span(values, range.count * count));
    } catch (const std::runtime_error& error) {
      refuse("cannot read shot {} of {}: {}", shot, path.string(), error.what());
    }
  }

 private:
  hdf5::Dataset dataset(const std::string& name, std::size_t rank) const {
    if (!file_.contains(name)) fail("it has no {}, as a result of kiln-wave has", name);
    hdf5::Dataset found = file_.dataset(name);
    if (found.shape().size() != rank || !found.is_numeric())
      fail("{} must be an array of numbers with {}", name, rank == 1 ? "one axis" : "three axes");
    return found;
  }

  /// All of a dataset, which must not claim other units than these.
  std::vector<double> read_in(const std::string& name,
                              const std::vector<std::string>& units) const {
    const hdf5::Dataset stored = file_.dataset(name);
    if (stored.has("units") && std::ranges::count(units, lower_case(stored.text("units"))) == 0)
      fail("{} is in {}, but must be in {}", name, stored.text("units"), units.back());
    require_memory("host", unchecked_count(stored.shape()) * sizeof(double), available_memory());
    std::vector<double> values = stored.read<double>();
    unpack(stored, std::span(values));
    return values;
  }

  std::vector<Position> read_positions(const std::string& name, std::int64_t per_shot) {
    const hdf5::Dataset stored = dataset(name, 3);
    const Shape expected{shots, per_shot, 3};
    if (stored.shape() != expected)
      fail("{} has the shape {}, and not {}", name, format_shape(stored.shape()),
           format_shape(expected));
    const auto values = read_in(name, {"m", "meter", "meters", "metre", "metres"});
    std::vector<Position> positions(shots * per_shot);
    for (std::size_t i = 0; i < values.size(); ++i) positions[i / 3][i % 3] = values[i];
    return positions;
  }

  void read_times() {
    const hdf5::Dataset stored = dataset("/time", 1);
    if (stored.shape()[0] != samples)
      fail("/time has {} values, and /traces {} samples", stored.shape()[0], samples);
    const auto times = read_in("/time", {"s", "sec", "second", "seconds"});
    sample_interval = times[1];
    for (std::int64_t i = 0; i < samples; ++i) {
      const double expected = sample_interval * static_cast<double>(i);
      const bool on_time = std::abs(times[i] - expected) <= 1e-6 * expected;
      if (!on_time || sample_interval <= 0)
        fail("/time must rise from 0 in even steps, but value {} is {}", i, times[i]);
    }
  }

  hdf5::File file_;
  hdf5::Dataset traces_;
};

}  // namespace

bool Observed::is_dead(std::int64_t shot, std::int64_t receiver) const {
  std::vector<float> trace(samples);
  read(shot, {receiver, 1}, samples, trace.data());
  return std::ranges::all_of(trace, [](float value) { return std::isnan(value); });
}

std::unique_ptr<Observed> open_observed(const Setting& file) {
  const Path path = file.input_file();
  try {
    if (segy::has_segy_extension(path)) return open_observed_segy(path);
    if (!is_hdf5(path))
      fail("must be a whole kiln-wave result in HDF5, or SEG-Y named .sgy or .segy");
    return std::make_unique<ObservedResult>(path);
  } catch (const std::runtime_error& error) {
    file.refuse("{}", error.what());
  }
}

}  // namespace kiln::wave
