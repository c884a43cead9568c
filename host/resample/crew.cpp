#include "host/resample/crew.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace kiln::resample {
namespace {

using Body = std::function<void(std::int64_t, std::int64_t)>;

/// Threads that help one caller with its loops. It never waits for one that has not joined in.
class Helpers {
 public:
  explicit Helpers(int count) {
    for (int i = 0; i < count; ++i) {
      threads_.emplace_back([this](const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        while (started_.wait(lock, stop, [&] { return next_ < count_; })) work(lock);
      });
    }
  }

  void run(std::int64_t count, std::int64_t grain, const Body& body) {
    std::unique_lock lock(mutex_);
    body_ = &body;
    grain_ = grain;
    count_ = count;
    next_ = 0;
    started_.notify_all();
    work(lock);
    finished_.wait(lock, [&] { return working_ == 0; });
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

 private:
  void work(std::unique_lock<std::mutex>& lock) {
    ++working_;
    while (next_ < count_) {
      const std::int64_t begin = std::exchange(next_, next_ + grain_);
      const std::int64_t end = std::min(next_, count_);
      lock.unlock();
      try {
        (*body_)(begin, end);
        lock.lock();
      } catch (...) {
        lock.lock();
        error_ = std::current_exception();
      }
    }
    if (--working_ == 0) finished_.notify_one();
  }

  std::mutex mutex_;
  std::condition_variable_any started_;
  std::condition_variable finished_;
  const Body* body_ = nullptr;
  std::int64_t grain_ = 1;
  std::int64_t count_ = 0;
  std::int64_t next_ = 0;
  int working_ = 0;
  std::exception_ptr error_;
  std::vector<std::jthread> threads_;
};

}  // namespace

void Crew::share(std::int64_t count, std::int64_t grain, const Body& body) const {
  if (size() > 1 && count > grain) {
    thread_local Helpers helpers(size() - 1);
    return helpers.run(count, grain, body);
  }
  for (std::int64_t begin = 0; begin < count; begin += grain) {
    body(begin, std::min(begin + grain, count));
  }
}

}  // namespace kiln::resample
