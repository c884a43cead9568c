#include "host/run/batch.hpp"

#include <algorithm>
#include <bit>

#include "host/core/log.hpp"
#include "host/core/progress.hpp"
#include "host/run/checkpoint.hpp"

namespace kiln {
namespace {

/// The longest that a signal or the progress line waits for the engine.
constexpr double slice_seconds = 0.25;

Shard teams_share(const Shard& own, const Plan& plan) {
  return {own.index / plan.ranks_per_item, own.count / plan.ranks_per_item};
}

}  // namespace

Batch::Batch(Job& job, const Plan& plan, Destination& destination, RunRecord& record, Team& team)
    : job_(job),
      plan_(plan),
      destination_(destination),
      record_(record),
      team_(team),
      first_item_(teams_share(record.shard, plan).first_item(plan.items)),
      end_item_(teams_share(record.shard, plan).end_item(plan.items)),
      item_(first_item_),
      preparation_(job.prepare()),
      prepared_(!preparation_),
      part_(destination.new_part(), plan),
      sink_(plan, part_) {
  job_.use_item_files(destination_.item_files());
  settle_checkpoint(destination, team);
  if (std::filesystem::exists(destination.checkpoint_file())) {
    restore();
  } else {
    destination_.item_files().discard_from(first_item_);
  }
  require_team_in_step();
  destination_.keep_parts(closed_paths(), part_.path());
}

Part* Batch::run(double checkpoint_seconds, const std::function<bool()>& stop) {
  ProgressLine progress(plan_.work_unit,
                        plan_.item_work * static_cast<double>(end_item_ - first_item_),
                        plan_.item_work * items_done());
  for (Stopwatch since_checkpoint; item_ < end_item_;) {
    if (team_.any(stop())) {
      save();
      return nullptr;
    }
    if (team_.any(since_checkpoint.seconds() >= checkpoint_seconds)) {
      save();
      since_checkpoint.restart();
    }
    advance(std::min(slice_seconds, checkpoint_seconds));
    progress.update(plan_.item_work * items_done());
  }
  // A member that is killed from here on must be able to finish without the others.
  if (team_.size > 1) save();
  sink_.write_totals();
  for (const Path& closed : closed_paths()) part_.absorb_part(closed);
  record_.failures = sink_.failures();
  record_.wall_seconds += since_timed_.seconds();
  return &part_;
}

void Batch::advance(double seconds) {
  if (prepared_ && !task_) task_ = take_next_task();
  const Progress progress = (prepared_ ? task_ : preparation_)->advance(sink_, seconds);
  record_.compute_seconds += progress.compute_seconds;
  fraction_ = progress.fraction;
  if (fraction_ < 1) return;
  fraction_ = 0;
  task_.reset();
  if (std::exchange(prepared_, true)) item_ += task_items(item_);
}

std::unique_ptr<Task> Batch::take_next_task() {
  const std::int64_t step = plan_.items_per_task;
  const std::int64_t end = std::min(end_item_, item_ + step * (1 + plan_.read_ahead));
  for (std::int64_t item = item_ + step * std::ssize(loading_); item < end; item += step) {
    loading_.push_back(
        std::async(std::launch::async, &Job::load_together, &job_, item, task_items(item)));
  }
  auto task = loading_.front().get();
  loading_.pop_front();
  return task;
}

std::int64_t Batch::task_items(std::int64_t first) const {
  return std::min(plan_.items_per_task, end_item_ - first);
}

double Batch::items_done() const {
  return static_cast<double>(item_ - first_item_) +
         (prepared_ ? fraction_ * static_cast<double>(task_items(item_)) : 0);
}

std::vector<Path> Batch::closed_paths() const {
  std::vector<Path> paths(closed_.size());
  std::ranges::transform(closed_, paths.begin(),
                         [&](const ClosedPart& part) { return destination_.folder() / part.name; });
  return paths;
}

void Batch::state(Archive& archive) {
  bool inside_item = task_ != nullptr;
  archive(closed_, item_, fraction_, prepared_, inside_item, record_.compute_seconds,
          record_.wall_seconds, sink_);
  if (preparation_) archive(*preparation_);
  if (!archive.saving()) {
    destination_.restore_item_files(item_, item_ + (inside_item ? task_items(item_) : 0),
                                    sink_.failures());
  }
  if (inside_item && !task_) task_ = take_next_task();
  if (inside_item) archive(*task_);
}

void Batch::save() {
  sink_.flush();
  destination_.item_files().sync(item_, item_ + task_items(item_));
  if (!part_.empty()) {
    part_.write_journal();
    part_.close();
    sync_to_disk(part_.path());
    closed_.push_back({part_.path().filename().string(), record_file(part_.path()).checksum});
    part_ = Part(destination_.new_part(), plan_);
  }
  record_.wall_seconds += since_timed_.seconds();
  since_timed_.restart();
  save_checkpoint(destination_, record_, team_, [&](Archive& archive) { state(archive); });
  destination_.keep_parts(closed_paths(), part_.path());
}

void Batch::require_team_in_step() {
  const auto differs = [&](std::int64_t value) { return team_.any(team_.least(value) != value); };
  const bool left_behind = team_.size < plan_.ranks_per_item && item_ < end_item_;
  if (left_behind || differs(item_) || differs(std::bit_cast<std::int64_t>(fraction_)))
    refuse_checkpoint(
        destination_,
        fmt::format("the ranks that share a {} are not at the same point", plan_.item_name));
}

void Batch::restore() {
  const double set_up_seconds = record_.wall_seconds;
  restore_checkpoint(destination_, record_, [&](Archive& archive) {
    state(archive);
    for (const ClosedPart& part : closed_) {
      const Path path = destination_.folder() / part.name;
      if (record_file(path).checksum != part.checksum)
        refuse("{} is damaged: its checksum does not match", path.string());
    }
  });
  record_.wall_seconds += set_up_seconds;
  log::note(fmt::format("resuming at {} {}, with {:.1f}% done", plan_.item_name, item_,
                        100 * items_done() / static_cast<double>(end_item_ - first_item_)));
}

}  // namespace kiln
