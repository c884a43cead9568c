#pragma once

#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <vector>

#include "host/core/stopwatch.hpp"
#include "host/run/destination.hpp"
#include "host/run/job.hpp"
#include "host/run/part.hpp"
#include "host/run/record.hpp"
#include "host/run/sink.hpp"
#include "host/run/team.hpp"

namespace kiln {

/// The one batch loop: runs a shard's items in order, from the checkpoint if there is one.
class Batch {
 public:
  /// The record's times and failures are kept up to date. The job must be open. A team's members
  /// take the same items, and stop and make their checkpoints together.
  Batch(Job& job, const Plan& plan, Destination& destination, RunRecord& record, Team& team);

  /// Returns the part with all of the shard's arrays, or null after a checkpoint once `stop` says
  /// so.
  Part* run(double checkpoint_seconds, const std::function<bool()>& stop);

 private:
  /// A part that a checkpoint has closed.
  struct ClosedPart {
    std::string name;
    std::string checksum;

    void state(Archive& archive) { archive(name, checksum); }
  };

  void advance(double seconds);
  std::unique_ptr<Task> take_next_task();
  /// How many items the task that begins with this one has.
  std::int64_t task_items(std::int64_t first) const;
  double items_done() const;

  void save();
  void require_team_in_step();
  void restore();
  /// Everything in a checkpoint after its header.
  void state(Archive& archive);
  std::vector<Path> closed_paths() const;

  Job& job_;
  const Plan& plan_;
  Destination& destination_;
  RunRecord& record_;
  Team& team_;
  std::int64_t first_item_;
  std::int64_t end_item_;

  std::int64_t item_;
  double fraction_ = 0;  ///< Of the current task.
  std::unique_ptr<Task> preparation_;
  bool prepared_;
  std::unique_ptr<Task> task_;
  std::deque<std::future<std::unique_ptr<Task>>> loading_;

  std::vector<ClosedPart> closed_;
  Part part_;
  Sink sink_;
  Stopwatch since_timed_;
};

}  // namespace kiln
