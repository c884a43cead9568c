#include "host/snake/image_task.hpp"

#include "host/core/error.hpp"
#include "host/core/parallel.hpp"
#include "host/snake/overlay.hpp"

namespace kiln::snake {
namespace {

Findings find(const Picture& picture, Method method, Engine& engine, const std::stop_token& stop) {
  const auto run = [&] {
    return method.objects == 1 ? find_one_object(picture, method, engine)
                               : find_objects(picture, method, engine, stop);
  };
  Findings findings = run();
  // Blocks that are mostly empty tell nothing of a camera's gain, and leave the dispersion at 1.
  if (method.noise != Noise::poisson || method.dispersion || findings.dispersion != 1)
    return findings;
  const double photon = picture.photon_size();
  constexpr double tolerated = 1.5;
  if (photon == 0 || std::max(photon, 1 / photon) < tolerated) return findings;
  method.dispersion = photon;
  return run();
}

}  // namespace

void SharedEngine::count_callers(int change) {
  const std::scoped_lock held(mutex_);
  if (callers_ > 0) seconds_ += since_counted_.seconds();
  since_counted_.restart();
  callers_ += change;
}

void SharedEngine::lock() {
  std::unique_lock held(mutex_);
  core_freed_.wait(held, [&] { return free_cores_ > 0; });
  --free_cores_;
}

void SharedEngine::unlock() {
  const std::scoped_lock held(mutex_);
  ++free_cores_;
  core_freed_.notify_one();
}

void SharedEngine::run(std::span<Fit> fits) {
  if (on_gpu_) unlock();
  const std::shared_ptr<void> on_return(nullptr, [this](void*) {
    count_callers(-1);
    if (on_gpu_) lock();
  });
  count_callers(1);
  engine_->run(fits);
}

double SharedEngine::take_seconds() {
  count_callers(0);
  const std::scoped_lock held(mutex_);
  return std::exchange(seconds_, 0);
}

ImageTask::ImageTask(const Settings& settings, SharedEngine& engine, const ItemFiles& overlays,
                     std::int64_t first, std::int64_t count, int workers)
    : settings_(settings),
      engine_(engine),
      overlays_(overlays),
      first_(first),
      results_(count),
      thread_([this, workers](const std::stop_token& stop) { run_all(stop, workers); }) {}

// A lone image gets all threads for its own loops, and the images of a batch get one each.
void ImageTask::run_all(const std::stop_token& stop, int workers) {
  const std::int64_t count = std::ssize(results_);
  std::exception_ptr error;
  const auto run = [&](std::int64_t i) {
    try {
      const std::scoped_lock core(engine_);
      if (!stop.stop_requested()) results_[i] = run_one(first_ + i, stop);
    } catch (...) {
#pragma omp critical(kiln_snake_error)
      error = std::current_exception();
    }
  };
  if (std::min<std::int64_t>(count, workers) == 1) {
    for (std::int64_t i = 0; i < count; ++i) run(i);
  } else {
#pragma omp parallel for schedule(dynamic) num_threads(std::min<std::int64_t>(count, workers))
    for (std::int64_t i = 0; i < count; ++i) {
      const SerialLoops serial;
      run(i);
    }
  }
  error ? promise_.set_exception(error) : promise_.set_value();
}

ImageResult ImageTask::run_one(std::int64_t image, const std::stop_token& stop) const {
  const Source& source = settings_.sources[image];
  if (!source.error.empty()) return {source.error};
  std::optional<Picture> picture;
  try {
    picture.emplace(source, settings_);
  } catch (const InputError& error) {
    if (!settings_.is_batch) throw;
    return {error.what()};
  }
  const Method& method = settings_.method;
  ImageResult result{.findings = find(*picture, method, engine_, stop)};
  if (stop.stop_requested()) return result;
  picture->restore_wild_pixels();
  const ItemArray array = label_array(image, size_of(source), method);
  result.labelling =
      label_pixels(*picture, result.findings.objects, settings_.labels ? &array : nullptr);
  if (!settings_.overlays.empty()) {
    write_overlay(overlays_.unfinished(image), *picture, result.findings.objects);
  }
  return result;
}

Progress ImageTask::advance(Sink& sink, double seconds) {
  const bool ready =
      finished_.wait_for(std::chrono::duration<double>(seconds)) == std::future_status::ready;
  if (ready) {
    finished_.get();
    write_results(sink, settings_, first_, results_);
  }
  return {ready ? 1.0 : 0.0, engine_.take_seconds()};
}

}  // namespace kiln::snake
