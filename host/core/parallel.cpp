#include "host/core/parallel.hpp"

#include <array>
#include <atomic>
#include <chrono>
#include <exception>
#include <mutex>
#include <thread>

// These are not OpenMP's loops, whose teams belong to one caller each, wait for every member even
// if it has no core, and spin for milliseconds on cores that readers and writers need.
namespace kiln {
namespace {

using Body = std::function<void(std::int64_t, std::int64_t)>;

thread_local int own_index = 0;
thread_local int serial_depth = 0;

/// A solver's loops follow each other sooner than a sleeping thread wakes, so this first polls.
void await_change(const std::atomic<int>& value, int old) {
  const auto limit = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
  while (value == old && std::chrono::steady_clock::now() < limit) std::this_thread::yield();
  value.wait(old);
}

class Loop {
 public:
  Loop(std::int64_t count, std::int64_t grain, const Body& body)
      : count_(count), grain_(grain), body_(body) {}

  /// Takes runs until none is left.
  void work() {
    const SerialLoops serial;
    for (auto begin = next_.fetch_add(grain_); begin < count_; begin = next_.fetch_add(grain_)) {
      try {
        body_(begin, std::min(begin + grain_, count_));
      } catch (...) {
        next_ = count_;
        const std::scoped_lock lock(failing_);
        if (begin > failed_at_) return;
        failed_at_ = begin;
        error_ = std::current_exception();
      }
    }
  }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::int64_t count_;
  std::int64_t grain_;
  const Body& body_;
  std::atomic<std::int64_t> next_ = 0;
  std::mutex failing_;
  std::int64_t failed_at_ = count_;
  std::exception_ptr error_;
};

/// The process's helper threads. A caller works on its own loop, and waits only for helpers that
/// have joined it.
class Helpers {
 public:
  void share(Loop& loop) {
    hire();
    for (Offer& offer : offers_) {
      if (offer.taken.exchange(true)) continue;
      offer.loop = &loop;
      ++offers_made_;
      offers_made_.notify_all();
      loop.work();
      offer.loop = nullptr;
      while (const int helping = offer.helping) await_change(offer.helping, helping);
      offer.taken = false;
      return;
    }
    loop.work();  // So many callers keep the cores busy without help.
  }

 private:
  /// Helpers count themselves in before they read `loop`, so it outlives their use of it.
  struct alignas(64) Offer {
    std::atomic<bool> taken;
    std::atomic<Loop*> loop;
    std::atomic<int> helping;
  };

  void hire() {
    const std::scoped_lock lock(hiring_);
    for (; threads_ < thread_count(); ++threads_) {
      std::thread(&Helpers::help, this, threads_).detach();
    }
  }

  [[noreturn]] void help(int index) {
    own_index = index;
    while (true) {
      const int seen = offers_made_;
      for (Offer& offer : offers_) {
        if (offer.loop == nullptr || index >= thread_count()) continue;
        ++offer.helping;
        if (Loop* loop = offer.loop) loop->work();
        if (--offer.helping == 0) offer.helping.notify_one();
      }
      await_change(offers_made_, seen);
    }
  }

  std::array<Offer, 16> offers_;
  std::atomic<int> offers_made_;
  std::mutex hiring_;
  int threads_ = 1;  ///< With a caller.
};

}  // namespace

void parallel_for(std::int64_t count, std::int64_t grain, const Body& body) {
  if (count <= grain || loop_threads() == 1) {
    for (std::int64_t begin = 0; begin < count; begin += grain) {
      body(begin, std::min(begin + grain, count));
    }
    return;
  }
  static Helpers& helpers = *new Helpers;  // Its threads last as long as the process.
  Loop loop(count, grain, body);
  helpers.share(loop);
  loop.rethrow();
}

int thread_index() { return own_index; }

int loop_threads() { return serial_depth > 0 ? 1 : thread_count(); }

SerialLoops::SerialLoops() { ++serial_depth; }

SerialLoops::~SerialLoops() { --serial_depth; }

}  // namespace kiln
