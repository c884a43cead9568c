#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "host/core/archive.hpp"
#include "host/core/setting.hpp"
#include "host/io/labelled.hpp"
#include "host/run/backend.hpp"

// The contract between a tool and the batch loop. A tool that meets it gets progress, checkpoints,
// shards, MPI and provenance, and never sees a signal, a rank or a temporary name.
namespace kiln {

class ItemFiles;
class Sink;
class Team;

/// Lines for people, each with a label.
using Facts = std::vector<std::pair<std::string, std::string>>;

struct Plan {
  /// The units that shards divide. Their boundaries depend on the settings alone.
  std::int64_t items = 0;
  std::string item_name;
  double item_work = 1;  ///< In `work_unit`, for the rate shown.
  std::string work_unit;
  int read_ahead = 1;  ///< Tasks loaded at once, each on its own thread.
  /// For items too small to fill a device one at a time: see Job::load_together.
  std::int64_t items_per_task = 1;
  /// For items too large for one device: see Job::use_team. The memory below is then each rank's.
  int ranks_per_item = 1;

  std::vector<Axis> axes;
  std::vector<LabelledArray> arrays;  ///< Filled by Sink::put, or by Sink::append if they grow.
  std::vector<LabelledArray> totals;  ///< Filled by Sink::add: float64 or uint64.
  std::vector<std::pair<std::string, std::variant<std::int64_t, double>>> attributes;
  /// None, or a side file for each item, which its shard writes: see Job::use_item_files.
  std::vector<Path> item_files;
  double item_array_bytes = 0;  ///< Of the arrays that tasks add with Part::add.

  double host_bytes = 0;  ///< Beyond what the job already holds.
  double gpu_bytes = 0;
  Facts facts;

  /// A growing axis counts as empty.
  Shape shape_of(const LabelledArray& array) const;
  double output_bytes() const;
};

struct Progress {
  double fraction = 1;         ///< Of the task. It is finished at 1.
  double compute_seconds = 0;  ///< Engine time in this call.
};

/// The work on one item, or the preparation that all items share.
class Task {
 public:
  virtual ~Task() = default;
  /// Works for about that long. How the work is cut into calls must not change any result.
  virtual Progress advance(Sink& sink, double seconds) = 0;
  /// Saves all that advance() has changed, or restores it into a task that is newly made.
  virtual void state(Archive& archive) = 0;
};

/// Built from the settings, and the same on every rank.
class Job {
 public:
  virtual ~Job() = default;
  virtual Plan plan(const Backend& backend) const = 0;
  /// For --check alone: tests of the inputs that a run makes in open().
  virtual void verify(const Backend& /*backend*/) {}
  /// Tells who shares each item, before open(). Their tasks must make the same progress in each
  /// call, and each writes its own share of the arrays. `team` outlives the tasks.
  virtual void use_team(Team& /*team*/) {}
  /// Sets up the engine. --check never gets this far.
  virtual void open(const Backend& backend) = 0;
  /// Tells where the plan's item files are written, before any item is loaded. `files` outlives
  /// the tasks. A task finishes its file itself, or in a Sink::later.
  virtual void use_item_files(const ItemFiles& /*files*/) {}
  /// Work that every shard does before its items. It writes nothing to the sink, and its state is
  /// in every later checkpoint.
  virtual std::unique_ptr<Task> prepare() { return nullptr; }
  /// Reads an item's input, on another thread, while earlier items run.
  virtual std::unique_ptr<Task> load(std::int64_t item) = 0;
  /// One task for up to `items_per_task` items of a shard. No item's result may depend on which
  /// others it is with.
  virtual std::unique_ptr<Task> load_together(std::int64_t first, std::int64_t /*count*/) {
    return load(first);
  }
};

struct Outcome {
  Facts facts;
  std::vector<std::string> warnings;  ///< Any of these makes the exit status 3.
};

/// Gives the name under which to write a side file. It gets its own with the result.
using SideFiles = std::function<Path(const Path&)>;

/// Runs once, on the whole result: summaries and side files. `kiln merge` runs it too, so it needs
/// only the result and not the inputs.
using Finish = std::function<Outcome(const hdf5::File& result, const SideFiles& side_files)>;

struct Tool {
  std::string name;
  std::string summary;
  std::string example;  ///< A config that runs from any folder.
  std::function<std::unique_ptr<Job>(const Setting& config)> read_job;
  std::function<Finish(const Setting& config)> read_finish;
};

/// Whether `output.arrays` keeps the bulk array of that name, one of `all`.
bool keeps_array(const Setting& config, const std::string& name,
                 const std::vector<std::string>& all);

std::uint64_t read_seed(const Setting& config);

}  // namespace kiln
