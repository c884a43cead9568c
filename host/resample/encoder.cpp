#include "host/resample/encoder.hpp"

#include <limits>

#include "cuda/maths/random.hpp"
#include "host/core/parallel.hpp"

namespace kiln::resample {
namespace {

constexpr int piece_values = 1 << 12;

/// The levels that a format holds.
Levels limits_of(AudioFormat format) {
  if (format.is_integer()) return {1 - std::ldexp(1.0, 1 - format.bits()), 1};
  const double most =
      format.bits() == 32 ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  return {most, most};
}

template <class Real, class Stored>
KILN_VECTORISED void interleave(Block<const Real> block, Range frames, Stored* target) {
  const Real* samples = block.data + (frames.first - block.range.first);
  const auto copy = [&](auto channels) {
    for (std::int64_t i = 0; i < frames.count; ++i) {
      for (int channel = 0; channel < channels; ++channel) {
        target[i * channels + channel] =
            static_cast<Stored>(samples[channel * block.range.count + i]);
      }
    }
  };
  // A constant stride is vectorised.
  if (block.channels == 1) return copy(std::integral_constant<int, 1>());
  if (block.channels == 2) return copy(std::integral_constant<int, 2>());
  copy(block.channels);
}

/// This many samples share one draw of random numbers.
constexpr int group_values = 256;

/// Triangular noise of up to one step either way, for whole groups of samples. The draw is the key
/// to a hash of each sample's place, since a draw for every four costs half as much as the filter.
KILN_VECTORISED void make_dither(std::uint64_t seed, std::int64_t item, Range groups,
                                 float* noise) {
  for (std::int64_t group = 0; group < groups.count; ++group) {
    const RandomWords key = random_words(seed, Purpose::dither, item, groups.first + group);
    for (int i = 0; i < group_values; ++i) {
      auto bits = static_cast<std::uint32_t>(i);
      KILN_UNROLL
      for (int round = 0; round < 3; ++round) {
        bits = (bits + key.word[round]) * 0x9E3779B1U;
        bits ^= bits >> 15;
      }
      const auto difference = static_cast<int>((bits >> 16) - (bits & 0xffff));
      noise[group * group_values + i] = static_cast<float>(difference) * 0x1p-16F;
    }
  }
}

/// Only dither can pass full scale here, since a signal that does is refused.
template <class Stored>
KILN_VECTORISED void quantise(const double* values, const float* noise, std::int64_t count,
                              int bits, Stored* target) {
  const double scale = std::ldexp(1.0, bits - 1);
  const int unused_bits = 8 * static_cast<int>(sizeof(Stored)) - bits;
  for (std::int64_t i = 0; i < count; ++i) {
    const double level = std::min(std::max(values[i] * scale + noise[i], -scale), scale - 1);
    target[i] = static_cast<Stored>(static_cast<int>(std::rint(level)) << unused_bits);
  }
}

}  // namespace

bool would_clip(Levels levels, AudioFormat format) {
  const Levels limits = limits_of(format);
  const double rounding = format.is_integer() ? std::ldexp(1.0, -format.bits()) : 0;
  return levels.above >= limits.above + rounding || levels.below > limits.below + rounding;
}

double headroom_db(Levels levels, AudioFormat format) {
  // The margin covers the rounding of the filters at another gain.
  constexpr double margin = 1e-4;
  return 20 * std::log10(limits_of(format).above / levels.peak()) - margin;
}

Encoder::Encoder(const Path& path, const AudioSettings& audio, std::uint64_t seed,
                 const Signal& signal, std::int64_t first)
    : audio_(audio),
      dither_(audio.dither && !signal.fits_exactly(audio.format)),
      seed_(seed),
      item_(signal.index),
      writer_(path, audio.format, signal.audio_info(), first) {}

template <class Real>
void Encoder::write(Block<const Real> block) {
  const SampleFormat format = audio_.format.samples;
  const int bits = audio_.format.bits();
  const int bytes = bits == 24 ? 4 : bits / 8;
  filling_.clear();
  filling_.resize(block.size() * bytes);
  const std::int64_t step = piece_values / block.channels;
  parallel_for(block.range.count, 16 * step, [&](std::int64_t begin, std::int64_t end) {
    double values[piece_values];
    float noise[piece_values + 2 * group_values]{};
    for (std::int64_t frame = begin; frame < end; frame += step) {
      const Range frames{block.range.first + frame, std::min(step, end - frame)};
      void* target = filling_.data() + frame * block.channels * bytes;
      if (format == SampleFormat::float32) {
        interleave(block, frames, static_cast<float*>(target));
        continue;
      }
      interleave(block, frames,
                 format == SampleFormat::float64 ? static_cast<double*>(target) : values);
      if (format == SampleFormat::float64) continue;

      const Range samples{frames.first * block.channels, frames.count * block.channels};
      const Range groups = Range::between(samples.first / group_values,
                                          divide_up<std::int64_t>(samples.end(), group_values));
      if (dither_) make_dither(seed_, item_, groups, noise);
      const float* own_noise = noise + samples.first % group_values;
      format == SampleFormat::pcm16
          ? quantise(values, own_noise, samples.count, bits, static_cast<std::int16_t*>(target))
          : quantise(values, own_noise, samples.count, bits, static_cast<std::int32_t*>(target));
    }
  });
  if (loop_threads() == 1) return writer_.write(filling_.data(), block.range.count);
  wait();
  std::swap(filling_, writing_);
  written_ = std::async(std::launch::async, &AudioWriter::write, &writer_, writing_.data(),
                        block.range.count);
}

template void Encoder::write(Block<const float>);
template void Encoder::write(Block<const double>);

void Encoder::wait() {
  if (written_.valid()) written_.get();
}

void Encoder::close() {
  wait();
  writer_.close();
}

}  // namespace kiln::resample
