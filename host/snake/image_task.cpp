#include "host/snake/image_task.hpp"

#include "host/core/error.hpp"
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

ImageTask::ImageTask(const Settings& settings, Workers& workers, const ItemFiles& overlays,
                     std::int64_t first, std::int64_t count)
    : settings_(settings), workers_(workers), overlays_(overlays), first_(first), results_(count) {
  running_.reserve(count);
  for (std::int64_t i = 0; i < count; ++i) {
    running_.push_back(workers.queue(first + i, [this, i] {
      if (!stop_.stop_requested()) results_[i] = run_one(first_ + i);
    }));
  }
}

ImageTask::~ImageTask() {
  stop_.request_stop();
  for (const auto& image : running_) {
    if (image.valid()) image.wait();
  }
}

ImageResult ImageTask::run_one(std::int64_t image) const {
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
  ImageResult result{.findings = find(*picture, method, workers_, stop_.get_token())};
  if (stop_.stop_requested()) return result;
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
  const auto limit = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  for (auto& image : running_) {
    if (!image.valid()) continue;
    if (image.wait_until(limit) != std::future_status::ready) return {0, workers_.take_seconds()};
    image.get();
  }
  write_results(sink, settings_, first_, results_);
  return {1, workers_.take_seconds()};
}

}  // namespace kiln::snake
