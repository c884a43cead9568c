#pragma once

#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>

#include "host/core/machine.hpp"
#include "host/core/stopwatch.hpp"
#include "host/run/item_files.hpp"
#include "host/snake/output.hpp"

namespace kiln::snake {

/// An engine that many workers share. It counts the time for which it has any snake to run. A
/// worker holds one of the cores while it works, but not while it waits for a GPU, so there can be
/// far more workers than threads at work.
class SharedEngine final : public Engine {
 public:
  SharedEngine(std::unique_ptr<Engine> engine, bool on_gpu)
      : engine_(std::move(engine)), on_gpu_(on_gpu) {}

  /// Takes a core, and gives it back.
  void lock();
  void unlock();

  void run(std::span<Fit> fits) override;
  /// Since the last call.
  double take_seconds();

 private:
  void count_callers(int change);

  std::unique_ptr<Engine> engine_;
  bool on_gpu_;
  std::mutex mutex_;
  std::condition_variable core_freed_;
  int free_cores_ = thread_count();
  int callers_ = 0;
  Stopwatch since_counted_;
  double seconds_ = 0;
};

/// Consecutive images, each taken from its file to its compressed labels by one of `workers`
/// threads. They start at once, so the engine has work while earlier tasks are written. A
/// checkpoint saves nothing of them, as they take seconds at most.
class ImageTask final : public Task {
 public:
  ImageTask(const Settings& settings, SharedEngine& engine, const ItemFiles& overlays,
            std::int64_t first, std::int64_t count, int workers);

  Progress advance(Sink& sink, double seconds) override;
  void state(Archive& /*archive*/) override {}

 private:
  void run_all(const std::stop_token& stop, int workers);
  ImageResult run_one(std::int64_t image, const std::stop_token& stop) const;

  const Settings& settings_;
  SharedEngine& engine_;
  const ItemFiles& overlays_;
  std::int64_t first_;
  std::vector<ImageResult> results_;
  std::promise<void> promise_;
  std::future<void> finished_ = promise_.get_future();
  std::jthread thread_;
};

}  // namespace kiln::snake
