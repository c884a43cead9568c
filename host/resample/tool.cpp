#include "host/resample/tool.hpp"

#include <condition_variable>
#include <mutex>

#include "host/core/parallel.hpp"
#include "host/core/text.hpp"
#include "host/resample/output.hpp"
#include "host/resample/signal_task.hpp"

namespace kiln::resample {
namespace {

/// In a batch, a signal that one thread gets through in a moment, and whose kept samples fit in a
/// block, is converted beside others. Then decoding and writing use all threads too.
bool goes_alongside(const Settings& settings, const Signal& signal) {
  const double most_values = settings.keep_samples ? 0x1p22 : 0x1p26;
  constexpr double most_taps = 0x1p30;
  return settings.input.files.size() > 1 && signal.values() <= most_values &&
         signal.sinc_taps(settings) * static_cast<double>(signal.length) <= most_taps;
}

Facts describe(const Settings& settings, const std::vector<Signal>& signals) {
  const Signal& first = *std::ranges::find_if(signals, &std::string::empty, &Signal::error);
  const auto shape = [&](std::int64_t length, double rate) {
    return fmt::format("{} x {} at {} Hz", format_count(first.input.channels, "channel"),
                       format_count(length, "sample"), rate);
  };
  const std::string of = signals.size() > 1 ? "the first: " : "";
  Facts facts{{"input", of + shape(first.input.length, first.input.rate)},
              {"resampled", of + shape(first.length, first.rate)},
              {"filters", fmt::format("{}{}, in float{}", of, first.design.description(),
                                      settings.float64 ? 64 : 32)}};
  if (settings.input.batch) {
    const auto failed = std::ranges::find_if_not(signals, &std::string::empty, &Signal::error);
    const auto usable = std::ranges::count_if(signals, &std::string::empty, &Signal::error);
    facts.insert(facts.begin(),
                 {"files", failed == signals.end()
                               ? std::to_string(usable)
                               : fmt::format("{} of {} can be converted. The first that cannot: {}",
                                             usable, signals.size(), failed->error)});
  }
  const double delay = settings.method.delay;
  if (settings.times.empty() && first.input.length > 0 &&
      std::abs(delay) * first.input.rate >= static_cast<double>(first.input.length))
    facts.emplace_back("delay", fmt::format("{}{:g} s moves all of the signal out", of, delay));
  if (settings.audio) {
    const auto& files = settings.audio->files;
    facts.emplace_back("audio",
                       files[first.index].string() + (files.size() > 1 ? ", and so on" : ""));
  }
  return facts;
}

/// Lends converters to the threads that load short signals, no more at once than there are threads
/// to compute on.
template <class Real>
class ConverterPool {
 public:
  using Owned = std::unique_ptr<Converter<Real>>;

  explicit ConverterPool(int size) : places_(size) {
    for (Owned& place : places_) idle_.push_back(&place);
  }

  /// A converter that an earlier borrower has left, or a place for a new one. Letting go of the
  /// result gives it back.
  std::shared_ptr<Owned> borrow() {
    std::unique_lock lock(mutex_);
    returned_.wait(lock, [&] { return !idle_.empty(); });
    Owned* place = idle_.back();
    idle_.pop_back();
    lock.unlock();
    return {place, [this](Owned* returned) {
              const std::scoped_lock held(mutex_);
              idle_.push_back(returned);
              returned_.notify_one();
            }};
  }

 private:
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<Owned> places_;
  std::vector<Owned*> idle_;
};

/// The work items are signals.
template <class Real>
class ResampleJob final : public Job {
 public:
  explicit ResampleJob(Settings settings)
      : settings_(std::move(settings)),
        signals_(describe_signals(settings_)),
        at_once_(static_cast<int>(std::min<std::size_t>(thread_count(), signals_.size()))),
        all_short_(std::ranges::all_of(
            signals_, [&](const Signal& signal) { return goes_alongside(settings_, signal); })),
        pool_(at_once_) {}

  Plan plan(const Backend& backend) const override {
    Plan plan{.items = std::ssize(signals_),
              .item_name = "file",
              .work_unit = "samples",
              .read_ahead = 2 * at_once_,
              .items_per_task = signals_per_task(),
              .facts = describe(settings_, signals_)};
    lay_out(plan);
    if (settings_.audio) plan.item_files = settings_.audio->files;

    double outputs = 0;
    double alone = 0;      // Values in the converter that has all threads,
    double alongside = 0;  // in each of the others,
    double waiting = 0;    // and in each signal that waits to be handed over.
    for (const Signal& signal : signals_) {
      if (!signal.error.empty()) continue;
      const double samples = static_cast<double>(signal.length) * signal.input.channels;
      const bool beside = goes_alongside(settings_, signal);
      double& held = beside ? alongside : alone;
      held = std::max(
          held,
          Blocking(settings_, signal, beside ? 1 : thread_count(), backend.gpu.has_value()).values);
      if (beside && settings_.keep_samples) waiting = std::max(waiting, samples);
      outputs += samples;
    }
    plan.item_work = outputs / static_cast<double>(plan.items);
    const double buffers = (alone + at_once_ * alongside) * sizeof(Real);
    const double kept = settings_.keep_samples ? outputs * sizeof(Real) : 0;
    constexpr double queued = 256 << 20;
    // The host also holds each block as frames, on the way in and out.
    plan.host_bytes =
        2.5 * buffers +
        static_cast<double>(plan.read_ahead * plan.items_per_task) * waiting * sizeof(Real) +
        std::min(kept, queued);
    plan.gpu_bytes = backend.gpu ? 1.125 * buffers : 0;
    plan.item_array_bytes = kept;
    return plan;
  }

  void open(const Backend& backend) override {
    backend_ = backend;
    if (!all_short_) converter_ = make_converter();
  }

  void use_item_files(const ItemFiles& files) override { files_ = &files; }

  std::unique_ptr<Task> load(std::int64_t item) override { return load_together(item, 1); }

  std::unique_ptr<Task> load_together(std::int64_t first, std::int64_t count) override {
    if (!goes_alongside(settings_, signals_[first])) {
      return std::make_unique<SignalTask<Real>>(settings_, signals_[first], *converter_, *files_);
    }
    const SerialLoops serial;
    const auto converter = pool_.borrow();
    if (!*converter) *converter = make_converter();
    return std::make_unique<ShortSignalsTask<Real>>(
        settings_, std::span(signals_).subspan(first, count), **converter, *files_, at_once_);
  }

 private:
  /// A task costs a thread and a write to the result, which is more than a very short signal does.
  std::int64_t signals_per_task() const {
    if (!all_short_ || settings_.method.sinc_half_width > 0) return 1;
    constexpr double task_values = 0x1p21;
    constexpr int least_turns = 8;  // Of each thread, so that all end together.
    const double largest = std::ranges::max_element(signals_, {}, &Signal::values)->values();
    return std::clamp<std::int64_t>(std::ssize(signals_) / least_turns / at_once_, 1,
                                    static_cast<std::int64_t>(task_values / (largest + 1)) + 1);
  }

  std::unique_ptr<Converter<Real>> make_converter() {
    return std::make_unique<Converter<Real>>(settings_, shelf_, make_engine<Real>(backend_),
                                             backend_.gpu.has_value());
  }

  Settings settings_;
  std::vector<Signal> signals_;
  int at_once_;
  bool all_short_;
  TableShelf<Real> shelf_;
  ConverterPool<Real> pool_;
  Backend backend_;
  std::unique_ptr<Converter<Real>> converter_;
  const ItemFiles* files_ = nullptr;
};

std::unique_ptr<Job> read_job(const Setting& config) {
  Settings settings = read_settings(config);
  if (settings.float64) return std::make_unique<ResampleJob<double>>(std::move(settings));
  return std::make_unique<ResampleJob<float>>(std::move(settings));
}

}  // namespace

Tool tool() {
  return {.name = "kiln-resample",
          .summary = "Resamples signals at any rate, delay, list of times or jittered clock.",
          .example =
#include "resample_example.toml"
              , .read_job = read_job, .read_finish = [](const Setting& /*config*/) {
                return finish_result;
              }};
}

}  // namespace kiln::resample
