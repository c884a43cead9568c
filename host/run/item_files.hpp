#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "host/core/files.hpp"

namespace kiln {

struct Failure;

/// The side files that one shard's items write, one each: overlays, frames, audio. They are written
/// under temporary names that outlive checkpoints, and get their own just before the shard's result
/// does. Only an item that fails may leave its file unwritten.
class ItemFiles {
 public:
  ItemFiles() = default;
  /// `names` begins with that of `first_item`. `writer` is the result that they belong to.
  ItemFiles(std::span<const Path> names, std::int64_t first_item, const Path& writer);

  /// The name to write under, in a folder that exists. Any thread may ask.
  Path unfinished(std::int64_t item) const;

  // For the batch loop.

  const std::vector<Path>& names() const { return names_; }
  /// Returns once the files of the items before `end_item` are on the disk. Those from
  /// `growing_item` on may still grow.
  void sync(std::int64_t growing_item, std::int64_t end_item);
  /// Removes what this item, and those after it, have written.
  void discard_from(std::int64_t item) const;
  /// The files that the items before `end_item` must have written: those of all that did not fail.
  std::vector<Path> owed(std::int64_t end_item, const std::vector<Failure>& failures) const;
  /// The name that one of these files has until it is published.
  Path temporary_name(const Path& name) const { return Path(name).concat(suffix_); }
  void publish();

 private:
  Path temporary(std::int64_t index) const { return temporary_name(names_.at(index)); }

  std::vector<Path> names_;
  std::int64_t first_item_ = 0;
  std::int64_t synced_ = 0;
  std::string suffix_;
};

/// What is added to the names of a result's side files until they are finished. It stays the same
/// when both move together.
std::string unfinished_suffix(const Path& result, const Path& side_file);

}  // namespace kiln
