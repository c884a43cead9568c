#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/core/files.hpp"
#include "host/run/item_files.hpp"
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

  /// If this very job's result is there, returns its record. Otherwise takes the lock, or refuses
  /// because there is another writer or a file in the way.
  std::optional<RunRecord> claim(const Identity& identity, const Shard& shard);

  const Path& result() const { return result_; }
  const Path& folder() const { return folder_; }
  Path checkpoint_file() const { return folder_ / "state"; }
  /// Where a rank writes its shard.
  Path rank_file(const Shard& shard) const;
  /// Refuses work that was begun by another number of ranks. Zero means a lone process.
  void require_ranks(std::int64_t count) const;

  /// A new name in the folder. The file is removed in the end, unless it is kept.
  Path new_part();
  /// From now on these parts belong to a checkpoint, and all others that were there are removed.
  void keep_parts(const std::vector<Path>& parts, const Path& open_part);

  /// The name to write a side file under, beside its own.
  Path unfinished(const Path& side_file) const;

  /// Gives the side files, and then the result, their names.
  void publish(const Path& finished);

 private:
  std::optional<RunRecord> find_finished(const Identity& identity, const Shard& shard) const;
  void refuse_existing_side_files() const;
  void lock();
  void clean_up();

  Path result_;
  Path folder_;
  std::vector<Path> side_files_;
  bool overwrite_;
  ItemFiles item_files_;
  bool overwrite_item_files_ = false;
  std::optional<SystemFile> lock_;
  std::vector<Path> unkept_parts_;
  bool published_ = false;
};

}  // namespace kiln
