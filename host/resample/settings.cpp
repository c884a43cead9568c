#include "host/resample/settings.hpp"

#include <algorithm>
#include <numbers>

#include "host/core/file_list.hpp"
#include "host/core/text.hpp"
#include "host/io/array_format.hpp"
#include "host/io/table.hpp"
#include "host/run/job.hpp"

namespace kiln::resample {
namespace {

/// The choice's place among the words.
std::size_t choose(const Setting& setting, const std::vector<std::string>& words) {
  return std::ranges::find(words, setting.choice(words)) - words.begin();
}

double read_rate(const Setting& rate) {
  if (rate.positive() < 1e-100 || rate.positive() > 1e100) rate.refuse("must be 1e-100 to 1e100");
  return rate.positive();
}

void read_tones(const Setting& table, InputSettings& input) {
  const double rate = read_rate(table["rate"]);
  for (const Setting& tone : table["tones"].items()) {
    if (tone.positive() >= rate / 2) tone.refuse("must be below half of input.rate");
    input.tones.push_back(tone.positive());
  }
  if (input.tones.empty()) table["tones"].refuse("must list at least one frequency");
  input.amplitude = table["amplitude"].otherwise(0.5).positive();
  const double samples = table["duration"].positive() * rate;
  if (samples > Ratio::longest) table["duration"].refuse("is more than 2^40 samples");
  input.tone_samples = std::llround(samples);
}

Path read_one_file(const Setting& file) {
  std::error_code unknown;
  const auto status = std::filesystem::status(file.path(), unknown);
  if (is_directory(status) || (!exists(status) && file.text().find('*') != std::string::npos)) {
    file.refuse("must be one file; for many, set input.files = [\"folder/*.wav\"]");
  }
  return file.input_file();
}

InputSettings read_input(const Setting& table) {
  table.keys({"file", "files", "rate", "dataset", "axes", "shape", "dtype", "tones", "duration",
              "amplitude"});
  if (std::ranges::count_if(std::array{"file", "files", "tones"},
                            [&](const char* key) { return table[key].given(); }) != 1) {
    table.refuse("must have just one of file, files and tones (--unset input drops the config's)");
  }
  InputSettings input{.batch = table["files"].given()};
  if (table["rate"].given()) input.rate = read_rate(table["rate"]);
  if (table["tones"].given()) {
    read_tones(table, input);
    return input;
  }
  // An array input may also have its keys in a table of its own.
  const Setting file = table["file"];
  const Setting array = file.is_table() ? file : table;
  if (file.is_table()) file.keys({"file", "dataset", "axes", "shape", "dtype"});
  input.files =
      input.batch ? read_file_list(table["files"]) : std::vector{read_one_file(array["file"])};
  if (array["dataset"].given()) input.dataset = array["dataset"].text();
  if (array["axes"].given()) input.axes = array["axes"].choice({"s", "cs", "sc"});
  if (array["shape"].given()) {
    if (input.batch) array["shape"].refuse("a batch cannot be raw binary; use input.file");
    input.raw = open_raw(input.files[0], array);
  }
  return input;
}

/// Seconds, as a list in the config or as one column of a file.
std::vector<double> read_times(const Setting& setting, const std::string& column) {
  std::vector<double> seconds;
  if (setting.is_list()) {
    for (const Setting& item : setting.items()) seconds.push_back(item.number());
  } else {
    if (setting.is_table()) setting.keys(table_keys({}));
    seconds = read_seconds(setting, column);
  }
  if (seconds.empty()) setting.refuse("must hold at least one number");
  return seconds;
}

Jitter read_jitter(const Setting& table) {
  table.keys({"sine_ps", "sine_hz", "triangular_ps", "uniform_ps", "gaussian_ps", "offsets"});
  const auto seconds = [&](const char* key) {
    const double picoseconds = table[key].otherwise(0.0).number();
    if (picoseconds < 0) table[key].refuse("must be 0 or more");
    return picoseconds * 1e-12;
  };
  Jitter jitter{.sine_peak = std::numbers::sqrt2 * seconds("sine_ps"),
                .triangular_peak = seconds("triangular_ps"),
                .uniform_peak = seconds("uniform_ps"),
                .gaussian_rms = seconds("gaussian_ps")};
  if (jitter.sine_peak > 0 || table["sine_hz"].given())
    jitter.sine_hz = read_rate(table["sine_hz"]);
  if (table["offsets"].given()) jitter.offsets = read_times(table["offsets"], "offset");
  return jitter;
}

void read_method(const Setting& table, bool jittered, Settings& settings) {
  table.keys({"rate", "quality", "delay", "times", "kernel", "half_width", "precision"});
  Method& method = settings.method;
  if (table["rate"].given()) settings.rate = read_rate(table["rate"]);
  if (table["times"].given()) settings.times = read_times(table["times"], "time");
  method.regular = !jittered && settings.times.empty();
  method.delay = table["delay"].otherwise(0.0).number();
  method.very_high = choose(table["quality"].otherwise(jittered ? "very-high" : "high"),
                            {"high", "very-high"}) == 1;
  const Setting precision = table["precision"].otherwise(method.very_high ? "float64" : "float32");
  settings.float64 = choose(precision, {"float32", "float64"}) == 1;

  if (table["kernel"].otherwise("kaiser").choice({"kaiser", "sinc"}) == "sinc") {
    method.sinc_half_width = table["half_width"].otherwise(65536).integer(1, 1 << 24);
  } else if (table["half_width"].given()) {
    table["half_width"].refuse("belongs to kernel = \"sinc\"");
  } else if (method.very_high && !settings.float64) {
    precision.refuse("\"very-high\" quality needs float64; for float32, set quality = \"high\"");
  }
}

/// The format that a file's extension stands for, or nothing.
std::string format_named_by(const Path& path) {
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".aif" || extension == ".aifc") return "aiff";
  for (const char* format : {"wav", "rf64", "flac", "aiff"}) {
    if (extension == std::string(".") + format) return format;
  }
  return "";
}

AudioSettings read_audio(const Setting& table, const InputSettings& input) {
  const std::vector<std::string> formats{"wav", "rf64", "flac", "aiff"};
  const Path path = table["audio"].path();
  const std::string named = format_named_by(path);
  if (input.batch && !named.empty()) table["audio"].refuse("must be a folder, for input.files");
  if (!input.batch && named.empty() && !table["format"].given()) {
    table["audio"].refuse("must end in .wav, .rf64, .flac or .aiff");
  }
  const std::string format = table["format"].otherwise(input.batch ? "wav" : named).choice(formats);
  if (!named.empty() && format != named && (format != "rf64" || named != "wav")) {
    table["format"].refuse("does not go with the name {}", path.filename().string());
  }

  const bool flac = format == "flac";
  const Setting samples = table["sample_format"].otherwise(flac ? "pcm24" : "float32");
  AudioSettings audio{
      .files = input.batch ? mirror_paths(input.files, path, "." + format) : std::vector{path},
      .format = {static_cast<Container>(choose(table["format"], formats)),
                 static_cast<SampleFormat>(
                     choose(samples, {"pcm16", "pcm24", "pcm32", "float32", "float64"}))}};
  if (flac && audio.format.bits() > 24) samples.refuse("FLAC holds \"pcm16\" or \"pcm24\"");
  if (audio.format.is_integer()) audio.dither = table["dither"].otherwise(true).flag();
  return audio;
}

void read_output(const Setting& config, Settings& settings) {
  const Setting table = config["output"];
  table.keys({"audio", "format", "sample_format", "dither", "gain_db", "arrays"});
  settings.gain_db = table["gain_db"].otherwise(0.0).number();
  if (std::abs(settings.gain_db) > 400) table["gain_db"].refuse("must be from -400 to 400");
  settings.method.gain = std::pow(10.0, settings.gain_db / 20);
  if (table["audio"].given()) {
    settings.audio = read_audio(table, settings.input);
    if (settings.input.batch) table["arrays"].otherwise(std::vector<std::string>{});
  } else {
    for (const char* key : {"format", "sample_format", "dither"}) {
      if (table[key].given()) table[key].refuse("needs output.audio");
    }
  }
  settings.keep_samples = keeps_array(config, "samples", {"samples"});
}

}  // namespace

Settings read_settings(const Setting& config) {
  config.keys({"seed", "input", "resample", "jitter", "output"});
  Settings settings{.seed = read_seed(config), .input = read_input(config["input"])};
  const bool jittered = config["jitter"].given();
  if (jittered) settings.jitter = read_jitter(config["jitter"]);
  read_method(config["resample"], jittered, settings);
  read_output(config, settings);
  return settings;
}

}  // namespace kiln::resample
