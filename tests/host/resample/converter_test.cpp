#include "host/resample/converter.hpp"

#include <numbers>
#include <random>

#include "support/catch.hpp"

namespace kiln::resample {
namespace {

/// The largest difference, over the first block's peak.
template <class Real>
double difference(const std::vector<Real>& a, const std::vector<Real>& b) {
  double most = 0;
  double peak = 1e-9;
  for (std::size_t i = 0; i < a.size(); ++i) {
    most = std::max<double>(most, std::isnan(b[i]) ? 1 : std::abs(a[i] - b[i]));
    peak = std::max<double>(peak, std::abs(a[i]));
  }
  return most / peak;
}

/// A few tones, with any kind of ratio, delay, clock and kernel.
Settings random_settings(std::mt19937& random, bool float64) {
  const auto pick = [&](std::initializer_list<double> values) {
    return values.begin()[random() % values.size()];
  };
  Settings settings{
      .input = {.rate = 44100, .amplitude = 1},
      .rate = pick({48000, 44100, 44101, 32000, 22050, 14700, 11111, 3000, 97.3, 352800}),
      .method = {.very_high = float64, .delay = pick({0, 1e-6, -0.003, 0.01})},
      .float64 = float64};
  settings.input.tones.resize(static_cast<std::size_t>(pick({1, 2, 3, 19})));
  for (double& tone : settings.input.tones) {
    tone = std::uniform_real_distribution(0.01, 0.4)(random) * std::min(*settings.rate, 44100.0);
  }
  settings.input.tone_samples = static_cast<std::int64_t>(pick({1, 700, 5003, 29400}));
  if (random() % 5 == 0) settings.method.sinc_half_width = static_cast<int>(pick({3, 128, 300}));
  if (random() % 4 == 0) {
    settings.method.regular = false;
    settings.jitter.uniform_peak = pick({1e-9, 1e-3});
  }
  return settings;
}

/// The whole output, in about that many blocks of random lengths.
template <class Real>
std::vector<Real> convert(const Settings& settings, std::unique_ptr<Engine<Real>> engine,
                          int blocks) {
  const auto source = open_source<Real>(settings.input, 0);
  const Signal signal(settings, 0, source->describe());
  TableShelf<Real> shelf;
  Converter<Real> converter(settings, shelf, std::move(engine), false);
  std::vector<Real> samples(signal.length * signal.input.channels);
  std::mt19937 random(blocks);
  for (Range range; range.end() < signal.length;) {
    const auto length =
        blocks == 1 ? signal.length : 1 + random() % (2 * signal.length / blocks + 1);
    range = Range{range.end(), static_cast<std::int64_t>(length)}.within({0, signal.length});
    const Block<const Real> block = converter.convert(signal, *source, range);
    for (int channel = 0; channel < block.channels; ++channel) {
      std::copy_n(block.channel(channel), range.count,
                  samples.begin() + channel * signal.length + range.first);
    }
  }
  return samples;
}

/// Blocks change no bit of an engine's result, and it agrees with that of the widest vectors.
template <class Real, class Make>
void check_engine(int seed, const Make& make) {
  std::mt19937 random(seed);
  const Settings settings = random_settings(random, sizeof(Real) == sizeof(double));
  const auto whole = convert<Real>(settings, make(), 1);
  CHECK(difference(whole, convert<Real>(settings, make(), 7)) == 0);
  CHECK(difference(convert<Real>(settings, make_cpu_engine<Real>(), 1), whole) <
        (settings.float64 ? 1e-13 : 1e-5));
}

TEST_CASE("the resampler gives the same in any blocks, and with any vectors") {
  const int seed = GENERATE(range(0, 45));
  const int bytes = std::min(16 << seed % 3, widest_vector());
  check_engine<float>(seed, [&] { return make_cpu_engine<float>(bytes); });
  check_engine<double>(seed + 100, [&] { return make_cpu_engine<double>(bytes); });
}

TEST_CASE("the resampler gives the same in any blocks on the GPU", "[gpu]") {
  const int seed = GENERATE(range(0, 30));
  const Backend gpu{cuda::describe_device(0)};
  check_engine<float>(seed, [&] { return make_engine<float>(gpu); });
  check_engine<double>(seed + 100, [&] { return make_engine<double>(gpu); });
}

TEST_CASE("a clock of the resampler is as exact late as early") {
  std::mt19937_64 random(GENERATE(range(0, 50)));
  const auto rate = [&] { return static_cast<double>(1000 + random() % 400000) / 100; };
  const Ratio ratio = Ratio::of_rates(rate(), rate());
  const auto tick = static_cast<std::int64_t>(random() >> 24);
  const Position position = ratio.clock().at(static_cast<double>(tick));
  const Ratio::Integer rest = tick * ratio.down - position.whole * ratio.up;
  CHECK(std::abs(position.fraction - static_cast<double>(rest) / static_cast<double>(ratio.up)) <
        1e-15);
}

/// One second, ten hours in, of an 11 kHz tone with a picosecond of 1 kHz jitter.
void check_late_sidebands(const Backend& backend, int rate) {
  using std::numbers::pi;
  const Settings settings{
      .input = {.rate = 44100, .tones = {11000}, .amplitude = 1, .tone_samples = 44100LL * 36002},
      .rate = rate,
      .method = {.very_high = true, .regular = false},
      .float64 = true,
      .jitter = {.sine_peak = std::numbers::sqrt2 * 1e-12, .sine_hz = 1000}};
  const auto source = open_source<double>(settings.input, 0);
  TableShelf<double> shelf;
  Converter<double> converter(settings, shelf, make_engine<double>(backend), false);
  const double* samples =
      converter.convert({settings, 0, source->describe()}, *source, {36000LL * rate, rate}).data;
  // All three lines are sines, and are whole cycles into their periods here.
  const auto amplitude = [&](std::int64_t frequency) {
    double sum = 0;
    for (int k = 0; k < rate; ++k) {
      sum += samples[k] * std::sin(2 * pi * static_cast<double>(frequency * k % rate) / rate);
    }
    return 2 * sum / rate;
  };
  const double theory = pi * 11000 * std::numbers::sqrt2 * 1e-12;
  CHECK(std::abs(amplitude(11000) - 1) < 1e-9);
  CHECK(std::abs(20 * std::log10(amplitude(12000) / theory)) < 0.01);
  CHECK(std::abs(20 * std::log10(-amplitude(10000) / theory)) < 0.01);
}

TEST_CASE("the resampler shows a picosecond of jitter ten hours in") {
  check_late_sidebands({}, GENERATE(44100, 44101, 48000));
}

TEST_CASE("the resampler shows a picosecond of jitter ten hours in on the GPU", "[gpu]") {
  check_late_sidebands({cuda::describe_device(0)}, GENERATE(44100, 44101, 48000));
}

}  // namespace
}  // namespace kiln::resample
