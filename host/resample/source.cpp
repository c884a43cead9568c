#include "host/resample/source.hpp"

#include <array>
#include <string_view>

#include "host/core/error.hpp"
#include "host/core/large_vector.hpp"
#include "host/core/parallel.hpp"
#include "host/core/text.hpp"
#include "host/io/array_format.hpp"

namespace kiln::resample {
namespace {

/// Frames are taken apart this many values at a time, while they are still in the cache.
constexpr std::int64_t piece_values = 1 << 15;

std::int64_t piece_frames(int channels) {
  return std::max<std::int64_t>(piece_values / channels, 16);
}

/// Puts interleaved frames in their place in a block.
template <class Stored, class Real>
KILN_VECTORISED void separate(const Stored* frames, Range range, Block<Real> block) {
  constexpr Real scale = std::is_integral_v<Stored> ? 0x1p-15 : 1;
  const auto copy = [&](auto channels) {
    for (int channel = 0; channel < channels; ++channel) {
      Real* target = block.channel(channel) + (range.first - block.range.first);
      for (std::int64_t i = 0; i < range.count; ++i) {
        target[i] = scale * frames[i * channels + channel];
      }
    }
  };
  // A constant stride is vectorised.
  if (block.channels == 1) return copy(std::integral_constant<int, 1>());
  if (block.channels == 2) return copy(std::integral_constant<int, 2>());
  copy(block.channels);
}

void require_own_rate(const InputSettings& input, const Path& path, int rate) {
  if (input.rate && *input.rate != rate) {
    refuse("{} has a rate of {} Hz, but input.rate is {}; leave that key out for audio",
           path.string(), rate, *input.rate);
  }
}

/// Each thread decodes a stretch of the block through a reader of its own.
template <class Real>
class AudioSource final : public Source<Real> {
 public:
  AudioSource(const InputSettings& input, const Path& path) : input_(input), path_(path) {
    readers_.push_back(std::make_unique<AudioReader>(path));
  }

  SourceInfo describe() override {
    AudioInfo info = readers_[0]->describe();
    require_own_rate(input_, path_, info.rate);
    return {info.channels, info.frames, static_cast<double>(info.rate), std::move(info.speakers),
            readers_[0]->integer_bits()};
  }

  bool always_finite() const override { return readers_[0]->has_16_bits(); }

  void read(Block<Real> block) override {
    if (!readers_[0]->seeks_exactly()) return read_in_order(block);
    const std::int64_t stretch = std::max(
        divide_up<std::int64_t>(block.range.count, loop_threads()), piece_frames(block.channels));
    readers_.resize(std::max<std::size_t>(readers_.size(), loop_threads()));
    parallel_for(block.range.count, stretch, [&](std::int64_t begin, std::int64_t end) {
      auto& reader = readers_[begin / stretch];
      if (!reader) reader = std::make_unique<AudioReader>(path_);
      const Range range{block.range.first + begin, end - begin};
      reader->has_16_bits() ? decode<std::int16_t>(*reader, range, block)
                            : decode<Real>(*reader, range, block);
    });
  }

 private:
  template <class Stored>
  static void decode(AudioReader& reader, Range range, Block<Real> block) {
    const std::int64_t step = std::min(piece_frames(block.channels), range.count);
    LargeVector<Stored> frames(step * block.channels);
    for (std::int64_t first = range.first; first < range.end(); first += step) {
      const Range piece = Range{first, step}.within(range);
      reader.read(piece.first, piece.count, frames.data());
      separate(frames.data(), piece, block);
    }
  }

  /// Blocks overlap, so the last is kept, to spare the reader from going back.
  void read_in_order(Block<Real> block) {
    const Range wanted = block.range;
    const bool continues = kept_.contains({wanted.first, 0});
    const std::int64_t passed = continues ? wanted.first - kept_.first : kept_.count;
    frames_.erase(frames_.begin(), frames_.begin() + passed * block.channels);
    kept_ = {wanted.first, kept_.count - passed};
    if (wanted.count > kept_.count) {
      frames_.resize(block.size());
      readers_[0]->read(kept_.end(), wanted.count - kept_.count,
                        frames_.data() + kept_.count * block.channels);
      kept_ = wanted;
    }
    separate(frames_.data(), wanted, block);
  }

  const InputSettings& input_;
  Path path_;
  std::vector<std::unique_ptr<AudioReader>> readers_;
  std::vector<Real> frames_;
  Range kept_;
};

/// Whether an array of two axes is [sample, channel].
bool has_samples_first(const ArrayFormat& array, const std::string& axes, const Path& path) {
  if (!axes.empty()) return axes == "sc";
  const auto named = array.axis_names();
  for (const int axis : {0, 1}) {
    const std::string name = lower_case(named[axis]);
    if (name.starts_with("channel")) return axis == 1;
    if (name.starts_with("sample") || name.starts_with("time")) return axis == 0;
  }
  const std::int64_t rows = array.shape[0];
  const std::int64_t columns = array.shape[1];
  if (array.raw || rows == 0 || (rows > columns && columns > 0)) {
    refuse("{} has the shape {}, so set input.axes: \"sc\" for {} of {}, or \"cs\" for {} of {}",
           path.string(), format_shape(array.shape), format_count(rows, "sample"),
           format_count(columns, "channel"), format_count(rows, "channel"),
           format_count(columns, "sample"));
  }
  return false;
}

template <class Real>
class ArraySource final : public Source<Real> {
 public:
  ArraySource(const InputSettings& input, const Path& path) : array_(input.raw) {
    constexpr std::int64_t most_channels = 1 << 20;
    if (!array_) array_ = is_npy(path) ? open_npy(path) : open_hdf5(path, input.dataset);
    const Shape& shape = array_->shape;
    if (shape.empty() || shape.size() > 2) {
      refuse("{} has {} axes, but must be [sample] or [channel, sample]", path.string(),
             shape.size());
    }
    if (!input.axes.empty() && input.axes.size() != shape.size()) {
      refuse("{} has the shape {}, which input.axes = \"{}\" does not fit", path.string(),
             format_shape(shape), input.axes);
    }
    if (!input.rate) refuse("{} is an array, so input.rate must give its rate", path.string());
    const bool samples_first = shape.size() == 1 || has_samples_first(*array_, input.axes, path);
    const std::int64_t channels = shape.size() == 1 ? 1 : shape[samples_first ? 1 : 0];
    if (channels < 1 || channels > most_channels) {
      refuse("{} has {} channels, but must have 1 to {}", path.string(), channels, most_channels);
    }
    info_ = {static_cast<int>(channels), shape[samples_first ? 0 : 1], *input.rate};
    interleaved_ = shape.size() == 2 && samples_first != array_->column_major;
  }

  SourceInfo describe() override { return info_; }

  void read(Block<Real> block) override {
    const auto [first, count] = block.range;
    if (!interleaved_) return array_->read_columns(element_type<Real>(), first, count, block.data);
    frames_.resize(block.size());
    array_->read(element_type<Real>(), first * block.channels, block.size(), frames_.data());
    parallel_for(count, piece_frames(block.channels), [&](std::int64_t begin, std::int64_t end) {
      separate(frames_.data() + begin * block.channels, {block.range.first + begin, end - begin},
               block);
    });
  }

 private:
  std::shared_ptr<const ArrayFormat> array_;
  SourceInfo info_;
  bool interleaved_ = false;
  LargeVector<Real> frames_;
};

template <class Real>
KILN_VECTORISED void turn_all(Turn<double> start, std::span<const Turn<double>> back,
                              double amplitude, Real* sines) {
  for (const Turn<double>& turn : back)
    *sines++ = static_cast<Real>(amplitude * (start - turn).sine);
}

/// A sine on each channel. The angles within a run are tabulated, so a sample costs no call.
template <class Real>
class ToneSource final : public Source<Real> {
 public:
  explicit ToneSource(const InputSettings& input) : input_(input), rate_(input.rate.value_or(1)) {}

  SourceInfo describe() override {
    return {static_cast<int>(input_.tones.size()), input_.tone_samples, rate_};
  }

  void read(Block<Real> block) override {
    constexpr std::int64_t run = 256;
    constexpr std::int64_t grain = 512 * run;
    const std::int64_t pieces = divide_up(block.range.count, grain);
    parallel_for(pieces * block.channels, 1, [&](std::int64_t index, std::int64_t) {
      const Clock cycles = Clock::with_step(input_.tones[index / pieces], 1, rate_);
      const auto turn_at = [&](std::int64_t sample) {
        return Turn<double>::of_half_turns(2 * cycles.at(static_cast<double>(sample)).fraction);
      };
      std::array<Turn<double>, run> back{};
      for (int i = 0; i < run; ++i) back[i] = turn_at(-i);
      const Range piece =
          Range{block.range.first + index % pieces * grain, grain}.within(block.range);
      for (auto start = piece.first / run * run; start < piece.end(); start += run) {
        const Range some = Range{start, run}.within(piece);
        turn_all(turn_at(start), std::span(back).subspan(some.first - start, some.count),
                 input_.amplitude,
                 block.channel(index / pieces) + (some.first - block.range.first));
      }
    });
  }

 private:
  const InputSettings& input_;
  double rate_;
};

}  // namespace

template <class Real>
std::unique_ptr<Source<Real>> open_source(const InputSettings& input, std::int64_t item) {
  if (input.files.empty()) return std::make_unique<ToneSource<Real>>(input);
  const Path& path = input.files.at(item);
  if (input.raw || is_npy(path)) return std::make_unique<ArraySource<Real>>(input, path);
  try {
    return std::make_unique<AudioSource<Real>>(input, path);
  } catch (const InputError& error) {
    // Asking the HDF5 library comes last, since it serves one thread at a time.
    if (is_hdf5(path)) return std::make_unique<ArraySource<Real>>(input, path);
    if (!std::string_view(error.what()).ends_with("not recognised")) throw;
    refuse("{}. It must be audio (not AAC or M4A), .npy, HDF5, or raw binary with input.shape",
           error.what());
  }
}

template std::unique_ptr<Source<float>> open_source(const InputSettings&, std::int64_t);
template std::unique_ptr<Source<double>> open_source(const InputSettings&, std::int64_t);

}  // namespace kiln::resample
