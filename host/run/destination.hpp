#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "host/core/files.hpp"
#include "host/run/item_files.hpp"
#include "host/run/lock_file.hpp"
#include "host/run/record.hpp"

namespace kiln {

/// The names that a run will write, and the folder `<result>.checkpoint` where it keeps its lock,
/// its unfinished files and its checkpoint.
class Destination {
 public:
  /// Refuses names that cannot be written, or that are inputs. Writes nothing.
  Destination(const Path& result, const std::vector<Path>& side_files,
              const std::vector<Path>& inputs, bool overwrite);
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;
  /// Removes what is unfinished, and the folder unless it holds a checkpoint.
  ~Destination();

  /// Adds the shard's share of a plan's item files, and refuses them as the constructor would.
  void add_item_files(const std::vector<Path>& of_all_items, const Shard& shard,
                      const std::vector<Path>& inputs, bool overwrite);
  ItemFiles& item_files() { return item_files_; }

  /// Names all items' files where others write them. A finished result must have them too.
  void expect_item_files(const std::vector<Path>& of_all_items);

  /// If this very job's result is there, returns its record. Refuses a file that is in the way.
  /// Writes nothing.
  std::optional<RunRecord> inspect(const Identity& identity, const Shard& shard) const;
  /// Inspects, and then locks all that is still to be written, or refuses another writer.
  std::optional<RunRecord> claim(const Identity& identity, const Shard& shard);

  const Path& result() const { return result_; }
  const Path& folder() const { return folder_; }
  /// The folder with the whole job's checkpoint, which for a rank is the one above its own.
  Path job_folder() const;
  Path checkpoint_file() const { return folder_ / "state"; }
  /// Where a rank writes its shard.
  Path rank_file(const Shard& shard) const;
  /// The shards that ranks have begun or finished here.
  std::vector<Shard> rank_shards() const;
  /// Refuses work that was begun by another number of ranks. Zero means a lone process.
  void require_ranks(std::int64_t count) const;

  /// A new name in the folder. The file is removed in the end, unless it is kept.
  Path new_part();
  /// From now on these parts belong to a checkpoint, and all others that were there are removed.
  void keep_parts(const std::vector<Path>& parts, const Path& open_part);

  /// The name to write a side file under, beside its own.
  Path unfinished(const Path& side_file) const;

  /// Makes the item files what they were at a checkpoint, which came before `item`, or inside the
  /// task that runs from there up to `task_end`. Refuses if one is gone.
  void restore_item_files(std::int64_t item, std::int64_t task_end,
                          const std::vector<Failure>& failures) const;
  /// Returns the marks of the side files that are about to be published. Fails if one is gone.
  std::vector<std::int64_t> finish_side_files(const std::vector<Failure>& failures) const;

  /// Gives the side files, and then the result, their names.
  void publish(const Path& finished);

 private:
  std::optional<RunRecord> find_finished(const Identity& identity, const Shard& shard) const;
  std::optional<std::string> side_file_fault(const RunRecord& record) const;
  void refuse_existing_side_files() const;
  void lock();
  void lock_side_files();
  void clean_up();

  Path result_;
  Path folder_;
  std::vector<Path> side_files_;
  bool overwrite_;
  ItemFiles item_files_;
  bool overwrite_item_files_ = false;
  ItemFiles expected_item_files_;
  std::optional<LockFile> lock_;
  std::list<LockFile> side_locks_;
  Path made_folder_;  ///< For the lock of the item files.
  std::vector<Path> unkept_parts_;
  bool published_ = false;
};

}  // namespace kiln
