#include "host/snake/workers.hpp"

#include <optional>
#include <utility>

#include "host/core/parallel.hpp"

namespace kiln::snake {

Workers::~Workers() {
  const std::scoped_lock held(mutex_);
  closing_ = true;
  work_queued_.notify_all();
}

std::future<void> Workers::queue(std::int64_t image, std::function<void()> work) {
  if (const std::scoped_lock hiring(hiring_); std::ssize(threads_) < count_) {
    threads_.emplace_back(&Workers::serve, this);
  }
  const std::scoped_lock held(mutex_);
  work_queued_.notify_one();
  return waiting_.emplace(image, std::move(work))->second.get_future();
}

void Workers::serve() {
  // A few large images share all threads for their loops, and the images of a batch get one each.
  std::optional<SerialLoops> serial;
  if (count_ >= 2 * thread_count() || (!on_gpu_ && count_ == thread_count())) serial.emplace();
  while (true) {
    std::unique_lock held(mutex_);
    work_queued_.wait(held, [&] { return closing_ || !waiting_.empty(); });
    if (closing_) return;
    auto next = waiting_.extract(waiting_.begin());
    held.unlock();
    take_core();
    next.mapped()();
    free_core();
  }
}

void Workers::take_core() {
  std::unique_lock held(mutex_);
  core_freed_.wait(held, [&] { return free_cores_ > 0; });
  --free_cores_;
}

void Workers::free_core() {
  {
    const std::scoped_lock held(mutex_);
    ++free_cores_;
  }
  core_freed_.notify_one();
}

void Workers::run(std::span<Fit> fits) {
  if (on_gpu_) free_core();
  const std::shared_ptr<void> on_return(nullptr, [this](void*) {
    count_callers(-1);
    if (on_gpu_) take_core();
  });
  count_callers(1);
  engine_->run(fits);
}

void Workers::count_callers(int change) {
  const std::scoped_lock held(mutex_);
  if (callers_ > 0) seconds_ += since_counted_.seconds();
  since_counted_.restart();
  callers_ += change;
}

double Workers::take_seconds() {
  count_callers(0);
  const std::scoped_lock held(mutex_);
  return std::exchange(seconds_, 0);
}

}  // namespace kiln::snake
