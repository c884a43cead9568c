#pragma once

#include <future>
#include <stop_token>

#include "host/run/item_files.hpp"
#include "host/snake/output.hpp"
#include "host/snake/workers.hpp"

namespace kiln::snake {

/// Consecutive images, each taken from its file to its compressed labels by a worker. They are
/// queued at once, so the engine has work while earlier tasks are written. A checkpoint saves
/// nothing of them, as they take seconds at most.
class ImageTask final : public Task {
 public:
  ImageTask(const Settings& settings, Workers& workers, const ItemFiles& overlays,
            std::int64_t first, std::int64_t count);
  ~ImageTask() override;

  Progress advance(Sink& sink, double seconds) override;
  void state(Archive& /*archive*/) override {}

 private:
  ImageResult run_one(std::int64_t image) const;

  const Settings& settings_;
  Workers& workers_;
  const ItemFiles& overlays_;
  std::int64_t first_;
  std::vector<ImageResult> results_;
  std::stop_source stop_;
  std::vector<std::future<void>> running_;
};

}  // namespace kiln::snake
