#include <algorithm>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>

#include "cuda/runtime/check.hpp"
#include "cuda/runtime/device_memory.hpp"
#include "cuda/snake/launch.hpp"
#include "host/core/machine.hpp"
#include "host/snake/engine.hpp"

namespace kiln::snake {
namespace {

constexpr int most_fits_at_once = 1024;
/// A launch of this many images or fewer gives each the whole GPU in turn, if they are not tiny.
constexpr int few_fits = 2;
constexpr std::int64_t tiny_pixels = 256 * 256;
/// From this size on, an image gets the whole GPU however many are waiting.
constexpr std::int64_t large_pixels = 4096 * 4096;
/// More blocks than that would only wait for each other.
constexpr std::int64_t pixels_per_block = 8192;

/// One thread feeds the GPU with all the snakes that have been asked for since its last launch.
class GpuEngine final : public Engine {
 public:
  GpuEngine(const cuda::Device& device, std::size_t arena_bytes, std::int64_t largest_pixels)
      : device_(device),
        memory_(device.index),
        arena_bytes_(arena_bytes),
        arena_(memory_.allocate(arena_bytes)),
        tasks_(memory_, most_fits_at_once),
        summaries_(memory_, most_fits_at_once),
        exchange_(memory_, device.multiprocessors * std::int64_t{gpu::exchange_bytes}) {
    if (largest_pixels >= large_pixels) memory_.stage_uploads(std::min(thread_count(), 8));
    gpu::prepare_prefix_sums();
    gpu::prepare_block_fits();
    gpu::prepare_grid_fit();
    memory_.wait();
    feeder_ = std::jthread([this](const std::stop_token& stop) { feed(stop); });
  }

  void run(std::span<Fit> fits) override {
    std::vector<std::future<void>> results;
    {
      const std::scoped_lock lock(mutex_);
      for (Fit& fit : fits) results.push_back(waiting_.emplace_back(&fit).done.get_future());
    }
    arrived_.notify_one();
    for (const auto& result : results) result.wait();
    for (auto& result : results) result.get();
  }

 private:
  struct Request {
    explicit Request(Fit* asked) : fit(asked) {}

    Fit* fit;
    std::promise<void> done;
  };

  void feed(const std::stop_token& stop) {
    for (auto requests = take_requests(stop); !requests.empty(); requests = take_requests(stop)) {
      try {
        launch(requests);
        for (Request& request : requests) request.done.set_value();
      } catch (...) {
        for (Request& request : requests) request.done.set_exception(std::current_exception());
      }
    }
  }

  /// As many as the arena holds.
  std::vector<Request> take_requests(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, stop, [&] { return !waiting_.empty(); });
    std::vector<Request> requests;
    for (std::size_t used = 0; !waiting_.empty() && requests.size() < most_fits_at_once;) {
      lay_out_with_copies(*waiting_.front().fit, nullptr, used);
      if (used > arena_bytes_ && !requests.empty()) break;
      requests.push_back(std::move(waiting_.front()));
      waiting_.pop_front();
    }
    return requests;
  }

  FitTask upload(const Fit& fit, std::size_t& used) {
    const FitTask task = lay_out_with_copies(fit, static_cast<std::byte*>(arena_.get()), used);
    if (used > arena_bytes_) throw std::logic_error("an image is larger than the plan allows");
    memory_.upload(const_cast<void*>(task.levels.data), fit.levels.data,
                   fit.levels.bounds().pixels() * fit.levels.level_bytes);
    if (!fit.polygon.empty()) {
      memory_.upload(task.polygon, fit.polygon.data(), fit.polygon.size() * sizeof(Point));
    }
    return task;
  }

  void launch(std::vector<Request>& requests) {
    cuda::check(cudaSetDevice(device_.index));
    const int count = static_cast<int>(requests.size());
    const auto takes_whole_gpu = std::ranges::partition(requests, [&](const Request& request) {
      return request.fit->levels.bounds().pixels() <
             (count <= few_fits ? tiny_pixels : large_pixels);
    });
    const int small = count - static_cast<int>(takes_whole_gpu.size());

    std::vector<FitTask> tasks;
    std::size_t used = 0;
    int most_rows = 0;
    for (int i = 0; i < count; ++i) {
      tasks.push_back(upload(*requests[i].fit, used));
      tasks[i].summary = summaries_.data() + i;
      most_rows = std::max(most_rows, tasks[i].levels.height);
    }
    tasks_.assign(memory_, tasks);
    gpu::launch_prefix_sums(tasks_.data(), count, most_rows, memory_.stream());
    if (small > 0) gpu::launch_block_fits(tasks_.data(), small, memory_.stream());
    for (int i = small; i < count; ++i) {
      const auto blocks = std::min<std::int64_t>(
          tasks[i].levels.bounds().pixels() / pixels_per_block, device_.multiprocessors);
      gpu::launch_grid_fit(tasks_.data() + i, static_cast<int>(blocks), exchange_.data(),
                           memory_.stream());
    }

    std::vector<FitSummary> summaries(count);
    memory_.download(summaries.data(), summaries_.data(), count * sizeof(FitSummary));
    for (int i = 0; i < count; ++i) {
      Fit& fit = *requests[i].fit;
      fit.summary = summaries[i];
      fit.polygon.resize(fit.summary.nodes);
      memory_.download(fit.polygon.data(), tasks[i].polygon, fit.polygon.size() * sizeof(Point));
    }
  }

  cuda::Device device_;
  cuda::DeviceMemory memory_;
  std::size_t arena_bytes_;
  Memory::Allocation arena_;
  Buffer<FitTask> tasks_;
  Buffer<FitSummary> summaries_;
  Buffer<std::byte> exchange_;

  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<Request> waiting_;
  std::jthread feeder_;
};

}  // namespace

std::unique_ptr<Engine> make_gpu_engine(const cuda::Device& device, std::size_t arena_bytes,
                                        std::int64_t largest_pixels) {
  return std::make_unique<GpuEngine>(device, arena_bytes, largest_pixels);
}

}  // namespace kiln::snake
