#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <thread>

#include "host/core/machine.hpp"
#include "host/core/stopwatch.hpp"
#include "host/snake/engine.hpp"

namespace kiln::snake {

/// Threads that each work on one image at a time, and the engine that they share. A worker holds
/// one of the cores, except while it waits for a GPU, so there can be far more workers than cores.
class Workers final : public Engine {
 public:
  Workers(std::unique_ptr<Engine> engine, bool on_gpu, int count)
      : engine_(std::move(engine)), on_gpu_(on_gpu), count_(count) {}
  ~Workers() override;

  /// Earlier images go first.
  std::future<void> queue(std::int64_t image, std::function<void()> work);

  /// For the workers.
  void run(std::span<Fit> fits) override;
  /// For how long the engine has had any snake to run, since the last call.
  double take_seconds();

 private:
  void serve();
  void take_core();
  void free_core();
  void count_callers(int change);

  std::unique_ptr<Engine> engine_;
  bool on_gpu_;
  int count_;

  std::mutex mutex_;
  std::condition_variable work_queued_;
  std::multimap<std::int64_t, std::packaged_task<void()>> waiting_;
  bool closing_ = false;
  std::condition_variable core_freed_;
  int free_cores_ = thread_count();
  int callers_ = 0;
  Stopwatch since_counted_;
  double seconds_ = 0;
  std::mutex hiring_;
  std::vector<std::jthread> threads_;
};

}  // namespace kiln::snake
