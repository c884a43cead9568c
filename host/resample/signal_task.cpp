#include "host/resample/signal_task.hpp"

#include <limits>

#include "host/core/error.hpp"
#include "host/core/parallel.hpp"
#include "host/core/stopwatch.hpp"
#include "host/run/sink.hpp"

namespace kiln::resample {
namespace {

/// Below this, products with the filters' small weights underflow float32.
constexpr double least_float32_peak = 1e-30;

/// Tells an input that is too faint for float32 from one that is silent, or was filtered out.
void refuse_if_faint(const Settings& settings, const Signal& signal) {
  const auto source = open_source<double>(settings.input, signal.index);
  const int channels = signal.input.channels;
  const std::int64_t step = divide_up(1 << 16, channels);
  LargeVector<double> samples(step * channels);
  Levels levels;
  for (std::int64_t first = 0; first < signal.input.length; first += step) {
    const Range range = Range{first, step}.within({0, signal.input.length});
    source->read({samples.data(), channels, range});
    levels.include(find_levels<double>({samples.data(), channels, range}));
    if (levels.peak() >= least_float32_peak) return;
  }
  if (levels.peak() == 0) return;
  refuse("{} has a peak of {:.3g}, which needs resample.precision = \"float64\"", signal.name,
         levels.peak());
}

}  // namespace

template <class Real>
SignalTask<Real>::SignalTask(const Settings& settings, const Signal& signal,
                             Converter<Real>& converter, const ItemFiles& files)
    : settings_(settings),
      signal_(signal),
      converter_(converter),
      files_(files),
      ended_(!signal.error.empty()),
      error_(signal.error) {}

template <class Real>
double SignalTask<Real>::convert_whole() {
  while (!ended_) step();
  return seconds_;
}

template <class Real>
void SignalTask<Real>::finish(Sink& sink, FileRows& rows) {
  hand_over(sink);
  rows.add(signal_, whole_ ? levels_.peak() : std::numeric_limits<double>::quiet_NaN(), error_);
  if (!error_.empty()) sink.fail(signal_.index, error_);
}

template <class Real>
Progress SignalTask<Real>::advance(Sink& sink, double seconds) {
  const Stopwatch elapsed;
  for (step(); !ended_; step()) {
    hand_over(sink);
    if (elapsed.seconds() < seconds) continue;
    // A checkpoint may follow, and it syncs the file.
    if (encoder_) encoder_->wait();
    return {static_cast<double>(next_) / static_cast<double>(signal_.length),
            std::exchange(seconds_, 0)};
  }
  FileRows rows;
  finish(sink, rows);
  std::move(rows).write(sink);
  return {1, seconds_};
}

template <class Real>
void SignalTask<Real>::state(Archive& archive) {
  archive(next_, levels_);
  const auto& audio = settings_.audio;
  if (archive.saving() || !audio || clips()) return;
  // The file is gone if the run went on past this checkpoint and then failed.
  if (!audio->format.can_continue() || !std::filesystem::exists(files_.unfinished(signal_.index))) {
    next_ = 0;
  }
}

template <class Real>
bool SignalTask<Real>::clips() const {
  return settings_.audio && would_clip(levels_, settings_.audio->format);
}

template <class Real>
void SignalTask<Real>::step() {
  if (ended_) return;
  const auto& audio = settings_.audio;
  try {
    if (!source_) {
      source_ = open_source<Real>(settings_.input, signal_.index);
      if (audio && !clips()) {
        encoder_.emplace(files_.unfinished(signal_.index), *audio, settings_.seed, signal_, next_);
      }
    }
    if (next_ < signal_.length) convert_block();
    if (next_ == signal_.length && !settings_.float64 && !source_->always_finite() &&
        levels_.peak() < least_float32_peak) {
      refuse_if_faint(settings_, signal_);
    }
  } catch (const InputError& error) {
    if (!settings_.input.batch) throw;
    return end(error.what());
  }
  if (next_ < signal_.length) return;
  whole_ = true;
  if (!audio || !clips()) return end("");
  const double gain = settings_.gain_db + headroom_db(levels_, audio->format);
  end(
      fmt::format("{} would clip, with a peak of {:.6g}, so it has no audio file. "
                  "output.gain_db = {:.2f} would fit",
                  signal_.name, levels_.peak(), std::floor(100 * gain) / 100));
}

template <class Real>
void SignalTask<Real>::convert_block() {
  const Range range = Range{next_, converter_.block_length(signal_)}.within({0, signal_.length});
  const Block<const Real> block = converter_.convert(signal_, *source_, range);
  seconds_ += converter_.take_seconds();
  next_ = range.end();

  levels_.include(find_levels(block));
  if (!levels_.finite()) refuse("{} overflows float{} on the way", signal_.name, 8 * sizeof(Real));
  // A signal that clips goes on without audio, to find the gain that would fit all of it.
  if (encoder_ && !clips()) encoder_->write(block);
  if (!settings_.keep_samples) return;
  Real* kept = pieces_.emplace_back(Piece{range, LargeVector<Real>(block.size())}).samples.data();
  parallel_for(block.size(), 1 << 19, [&](std::int64_t begin, std::int64_t end) {
    std::copy(block.data + begin, block.data + end, kept + begin);
  });
}

template <class Real>
void SignalTask<Real>::end(std::string error) {
  ended_ = true;
  error_ = std::move(error);
  if (encoder_) encoder_->close();
  encoder_.reset();
  source_.reset();
  if (!whole_) pieces_.clear();
  if (settings_.audio && !error_.empty()) std::filesystem::remove(files_.unfinished(signal_.index));
}

template <class Real>
void SignalTask<Real>::hand_over(Sink& sink) {
  if (!settings_.keep_samples || (pieces_.empty() && !whole_)) return;
  const ItemArray array = samples_array(signal_, element_type<Real>());
  sink.later(0, [array](Part& part) { part.add(array); });
  for (Piece& piece : std::exchange(pieces_, {})) {
    sink.put(array.path, {{0, piece.range.first}, {signal_.input.channels, piece.range.count}},
             std::move(piece.samples));
  }
}

template <class Real>
ShortSignalsTask<Real>::ShortSignalsTask(const Settings& settings, std::span<const Signal> signals,
                                         Converter<Real>& converter, const ItemFiles& files,
                                         int at_once)
    : keeps_samples_(settings.keep_samples) {
  for (const Signal& signal : signals) {
    seconds_ += tasks_.emplace_back(settings, signal, converter, files).convert_whole() / at_once;
  }
}

template <class Real>
Progress ShortSignalsTask<Real>::advance(Sink& sink, double /*seconds*/) {
  FileRows rows;
  for (SignalTask<Real>& task : tasks_) task.finish(sink, rows);
  std::move(rows).write(sink);
  // A part starts on the disk by itself only after large pieces.
  if (keeps_samples_) sink.later(0, [](Part& part) { part.file().start_flushing(); });
  return {1, seconds_};
}

template class SignalTask<float>;
template class SignalTask<double>;
template class ShortSignalsTask<float>;
template class ShortSignalsTask<double>;

}  // namespace kiln::resample
