#include "host/resample/converter.hpp"

#include <algorithm>

#include "host/core/error.hpp"
#include "host/core/parallel.hpp"
#include "host/resample/levels.hpp"
#include "host/resample/timing.hpp"

namespace kiln::resample {
namespace {

using Ending = Design::Ending;

constexpr std::int64_t listed_grain = 1 << 12;

/// Input and output together. A core works best within its cache, and a GPU needs a large block to
/// fill it.
double block_bytes(int threads, bool gpu) {
  if (gpu) return threads > 1 ? 0x1p27 : 0x1p22;
  return threads > 1 ? std::min(0x1p22 * threads, 0x1p26) : 0x1p19;
}

std::int64_t regular_block(const Settings& settings, const Signal& signal, int threads, bool gpu) {
  // The sharp filter is about this many outputs long, and each block reads that much again.
  // A frame that two blocks share is computed for both.
  const double least = std::max(256.0, gpu ? 0 : 6 * signal.design.frame_outputs());
  // The output is copied on its way to the files, so it gets about half of the block at most.
  const double output_bytes = (settings.float64 ? 8.0 : 4.0) * signal.input.channels *
                              std::max(1 + 1 / signal.design.ratio.value(), 1.9);
  return std::llround(std::max(block_bytes(threads, gpu) / output_bytes, least));
}

/// The most samples over which listed positions are converted in one go.
std::int64_t widest_run(const Settings& settings, const Signal& signal, int threads, bool gpu) {
  const auto outputs = static_cast<double>(regular_block(settings, signal, threads, gpu));
  return std::llround(1.25 * outputs * signal.design.by_output.step) + 64;
}

/// The samples that the ending reads, for positions whose whole parts are in a range.
Range ending_inputs(const Settings& settings, const Design& design, Range wholes) {
  const int taps = settings.float64 ? Interpolator<double>::taps : Interpolator<float>::taps;
  const std::int64_t reach =
      design.ending == Ending::long_sinc ? settings.method.sinc_half_width : taps / 2;
  return Range::between(wholes.first - reach + 1, wholes.end() + reach);
}

template <class Real>
void require_finite(const Signal& signal, Block<const Real> block) {
  if (find_levels(block).finite()) return;
  const auto place = std::find_if_not(block.data, block.data + block.size(),
                                      [](Real value) { return std::isfinite(value); }) -
                     block.data;
  const char* large = sizeof(Real) == sizeof(double)
                          ? "an infinity"
                          : "an infinity, or a number that needs resample.precision = \"float64\",";
  refuse("{} holds {} at sample {} of channel {}", signal.name,
         std::isnan(block.data[place]) ? "NaN" : large,
         block.range.first + place % block.range.count, place / block.range.count);
}

}  // namespace

Blocking::Blocking(const Settings& settings, const Signal& signal, int threads, bool gpu)
    : outputs(regular_block(settings, signal, threads, gpu)) {
  const Design& design = signal.design;
  const int channels = signal.input.channels;
  // Each block of times that are out of order may be a pass over the whole input.
  constexpr std::int64_t listed_values = 1 << 22;
  if (!settings.times.empty()) outputs = divide_up<std::int64_t>(listed_values, channels);
  if (!settings.method.regular) outputs = std::min(outputs, listed_values);
  if (design.ending == Ending::long_sinc) {
    // A fraction of a second, so that a signal to stop is soon heard.
    const double taps = gpu ? 0x1p34 : 0x1p28 * threads;
    outputs =
        std::min<std::int64_t>(outputs, std::llround(taps / (signal.sinc_taps(settings) + 1)));
  }
  outputs = std::clamp<std::int64_t>(outputs, 1, std::max<std::int64_t>(signal.length, 1));

  const Range last =
      design.ending == Ending::none
          ? Range{signal.length / 2 - outputs / 2, outputs}
          : ending_inputs(settings, design, {0, widest_run(settings, signal, threads, gpu)});
  auto samples = static_cast<double>(outputs);
  for (const Range range : design.ranges(last, signal.input.length)) {
    samples += static_cast<double>(range.count);
  }
  // Away from the start, the sinc has taps on both sides.
  if (design.ending == Ending::long_sinc) samples += signal.sinc_taps(settings) / channels / 2;
  constexpr double values_per_position = 12;
  values = samples * channels +
           (settings.method.regular ? 0 : values_per_position * static_cast<double>(outputs));
}

template <class Real>
Converter<Real>::Converter(const Settings& settings, TableShelf<Real>& shelf,
                           std::unique_ptr<Engine<Real>> engine, bool gpu)
    : settings_(settings), shelf_(shelf), engine_(std::move(engine)), gpu_(gpu) {}

template <class Real>
std::int64_t Converter<Real>::block_length(const Signal& signal) {
  const std::int64_t outputs = Blocking(settings_, signal, loop_threads(), gpu_).outputs;
  if (signal.design.ending != Ending::none || outputs == signal.length) return outputs;
  const Bank<Real> bank = shelf_.get(settings_.method, signal, *engine_)->banks().back();
  const std::int64_t tile =
      bank.hop > 0 ? bank.frame_outputs() : bank.outputs * engine_->layout().tile_rows;
  const std::int64_t unit = outputs < tile ? pack_samples : tile;
  return outputs / unit * unit;
}

template <class Real>
Block<const Real> Converter<Real>::convert(const Signal& signal, Source<Real>& source,
                                           Range outputs) {
  if (!settings_.method.regular) return convert_listed(signal, source, outputs);
  const Positions positions{.clock = signal.design.by_output, .first_tick = outputs.first};
  // A position on a sample may round either way.
  const Range wholes =
      Range::between(positions[0].whole - 1, positions[outputs.count - 1].whole + 2);
  return run(signal, source, positions, wholes, outputs);
}

template <class Real>
Block<const Real> Converter<Real>::convert_listed(const Signal& signal, Source<Real>& source,
                                                  Range outputs) {
  positions_.resize(outputs.count);
  parallel_for(outputs.count, listed_grain, [&](std::int64_t begin, std::int64_t end) {
    find_positions(settings_, signal, outputs.first + begin,
                   std::span(positions_).subspan(begin, end - begin));
  });
  const std::int64_t widest = widest_run(settings_, signal, loop_threads(), gpu_);
  const auto [low, high] = std::ranges::minmax(positions_, {}, &Position::whole);
  const Range wholes = Range::between(low.whole, high.whole + 1);
  if (wholes.count <= widest) {
    return {convert_positions(signal, source, positions_, wholes).data, signal.input.channels,
            outputs};
  }

  // Too far apart for one block of input: take them in order of time, a cluster at a time.
  constexpr std::int64_t widest_gap = 1 << 14;
  const LargeVector<Listed> order = in_order_of_time(positions_, wholes);
  gathered_.resize(outputs.count * signal.input.channels);
  const Block<Real> gathered{gathered_.data(), signal.input.channels, outputs};
  LargeVector<Position> cluster;
  for (auto first = order.begin(), end = first; first != order.end(); first = end) {
    do {
      ++end;
    } while (end != order.end() && end->whole - first->whole < widest &&
             end->whole - end[-1].whole < widest_gap);
    cluster.resize(end - first);
    parallel_for(end - first, listed_grain, [&](std::int64_t i, std::int64_t stop) {
      for (; i < stop; ++i) cluster[i] = positions_[first[i].output];
    });
    const Block<const Real> block =
        convert_positions(signal, source, cluster, Range::between(first->whole, end[-1].whole + 1));
    parallel_for(end - first, listed_grain, [&](std::int64_t begin, std::int64_t stop) {
      for (int channel = 0; channel < block.channels; ++channel) {
        for (auto i = begin; i < stop; ++i) {
          gathered.channel(channel)[first[i].output] = block.channel(channel)[i];
        }
      }
    });
  }
  return {gathered.data, gathered.channels, outputs};
}

template <class Real>
Block<const Real> Converter<Real>::convert_positions(const Signal& signal, Source<Real>& source,
                                                     std::span<const Position> positions,
                                                     Range wholes) {
  engine_positions_.assign(engine_->memory(), positions);
  return run(signal, source, {engine_positions_.data()}, wholes, {0, std::ssize(positions)});
}

template <class Real>
Block<const Real> Converter<Real>::run(const Signal& signal, Source<Real>& source,
                                       const Positions& positions, Range wholes, Range outputs) {
  Memory& memory = engine_->memory();
  const Design& design = signal.design;
  const auto tables = shelf_.get(settings_.method, signal, *engine_);
  const bool ends = design.ending != Ending::none;
  std::vector<Range> ranges =
      design.ranges(ends ? ending_inputs(settings_, design, wholes) : outputs, signal.input.length);
  if (ends) ranges.push_back(outputs);

  const int channels = signal.input.channels;
  results_.resize(std::max(results_.size(), ranges.size() - 1));
  for (std::size_t step = 0; step + 1 < ranges.size(); ++step) {
    const std::int64_t size = ranges[step + 1].count * channels;
    if (size > results_[step].size()) results_[step] = {memory, size + size / 16};
  }
  Block<const Real> block = load(signal, source, ranges[0]);

  engine_->start_timing();
  for (std::size_t step = 0; step + 1 < ranges.size(); ++step) {
    const Block<Real> result{results_[step].data(), channels, ranges[step + 1]};
    if (step < design.stages.size()) {
      if (result.size() > 0) engine_->filter(tables->banks()[step], block, result);
    } else if (design.ending == Ending::interpolator) {
      engine_->interpolate(tables->interpolator(), positions, block, result);
    } else {
      engine_->sum_sinc(tables->sinc(), positions, block, result);
    }
    block = {result.data, channels, result.range};
  }
  seconds_ += engine_->finish();
  block.data = static_cast<const Real*>(memory.view(block.data, block.size() * sizeof(Real)));
  return block;
}

template <class Real>
Block<const Real> Converter<Real>::load(const Signal& signal, Source<Real>& source, Range needed) {
  if (needed.count == 0) return {nullptr, signal.input.channels, {}};
  if (loaded_item_ == signal.index && loaded_.range.contains(needed)) return loaded_;
  if (signal.design.ending == Ending::long_sinc) {
    // Its blocks are short and share nearly all their input.
    needed.count += widest_run(settings_, signal, loop_threads(), gpu_);
    needed = needed.within({0, signal.input.length});
  }
  loaded_item_ = -1;
  samples_.clear();
  samples_.resize(needed.count * signal.input.channels);
  source.read({samples_.data(), signal.input.channels, needed});
  if (!source.always_finite()) {
    require_finite<Real>(signal, {samples_.data(), signal.input.channels, needed});
  }
  loaded_ = {engine_->send(samples_), signal.input.channels, needed};
  loaded_item_ = signal.index;
  return loaded_;
}

template class Converter<float>;
template class Converter<double>;

}  // namespace kiln::resample
