#include "host/resample/signal.hpp"

#include <algorithm>
#include <limits>

#include "host/core/error.hpp"
#include "host/core/parallel.hpp"

namespace kiln::resample {
namespace {

std::string name_of(const InputSettings& input, std::int64_t item) {
  return input.files.empty() ? "tones" : input.files[item].string();
}

void check_audio(const Signal& signal, const AudioFormat& format) {
  // A WAV header holds the bytes in a second.
  const int most = std::numeric_limits<int>::max() / (signal.input.channels * format.bits() / 8);
  if (signal.rate != std::rint(signal.rate) || signal.rate > most) {
    refuse("output.audio needs a whole rate of at most {} Hz, and not {} Hz", most, signal.rate);
  }
  if (const auto obstacle = format.obstacle(signal.audio_info())) {
    refuse("output.audio cannot hold {}: {}", signal.name, *obstacle);
  }
}

}  // namespace

Signal::Signal(const Settings& settings, std::int64_t item, SourceInfo info)
    : index(item),
      name(name_of(settings.input, item)),
      input(std::move(info)),
      rate(settings.rate.value_or(input.rate)),
      design(settings.method, input.rate, rate, input.channels) {
  if (static_cast<double>(input.length) * std::max(design.ratio.value(), 1.0) > Ratio::longest) {
    refuse("{} has, or would give, more than 2^40 samples", name);
  }
  length =
      settings.times.empty() ? design.ratio.outputs_for(input.length) : std::ssize(settings.times);
  const auto offsets = std::ssize(settings.jitter.offsets);
  if (offsets > 0 && offsets != length) {
    refuse("jitter.offsets has {} values, but {} gives {} output samples", offsets, name, length);
  }
  if (settings.audio) check_audio(*this, settings.audio->format);
}

AudioInfo Signal::audio_info() const {
  return {length, input.channels, static_cast<int>(rate), input.speakers};
}

bool Signal::fits_exactly(AudioFormat format) const {
  return design.copies() && input.integer_bits > 0 && input.integer_bits <= format.bits();
}

double Signal::values() const {
  return static_cast<double>(input.length + length) * input.channels;
}

double Signal::sinc_taps(const Settings& settings) const {
  return static_cast<double>(std::min(2 * settings.method.sinc_half_width, input.length)) *
         input.channels;
}

std::vector<Signal> describe_signals(const Settings& settings) {
  std::vector<Signal> signals(std::max<std::size_t>(settings.input.files.size(), 1));
  parallel_for(std::ssize(signals), 1, [&](std::int64_t item, std::int64_t) {
    Signal& signal = signals[item];
    try {
      signal = {settings, item, open_source<float>(settings.input, item)->describe()};
    } catch (const InputError& error) {
      signal.index = item;
      signal.name = name_of(settings.input, item);
      signal.error = error.what();
    }
  });
  if (std::ranges::none_of(signals, &std::string::empty, &Signal::error)) {
    refuse("{}{}", signals.size() > 1 ? "none of the files can be converted. The first: " : "",
           signals[0].error);
  }
  return signals;
}

}  // namespace kiln::resample
