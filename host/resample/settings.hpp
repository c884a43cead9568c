#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/core/setting.hpp"
#include "host/io/audio.hpp"
#include "host/resample/design.hpp"

namespace kiln {
class ArrayFormat;
}

namespace kiln::resample {

struct InputSettings {
  std::vector<Path> files;
  bool batch = false;
  std::optional<double> rate;

  std::string dataset;
  std::string axes;
  std::shared_ptr<const ArrayFormat> raw;  ///< Open, if the one file is raw binary.

  std::vector<double> tones;  ///< In place of files: the frequency of each channel.
  double amplitude = 0;
  std::int64_t tone_samples = 0;
};

/// In seconds.
struct Jitter {
  double sine_peak = 0;
  double sine_hz = 0;
  double triangular_peak = 0;
  double uniform_peak = 0;
  double gaussian_rms = 0;
  std::vector<double> offsets;
};

struct AudioSettings {
  std::vector<Path> files;  ///< One for each signal.
  AudioFormat format;
  bool dither = false;
};

struct Settings {
  std::uint64_t seed = 0;
  InputSettings input;
  std::optional<double> rate;
  Method method;
  bool float64 = false;
  std::vector<double> times;  ///< Empty: the ticks of the output rate.
  Jitter jitter;
  std::optional<AudioSettings> audio;
  double gain_db = 0;
  bool keep_samples = true;
};

Settings read_settings(const Setting& config);

}  // namespace kiln::resample
