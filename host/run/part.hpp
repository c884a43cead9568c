#pragma once

#include <set>
#include <string>
#include <vector>

#include "host/io/hdf5.hpp"
#include "host/io/item_array.hpp"
#include "host/run/job.hpp"

namespace kiln {

/// An HDF5 file with the layout of the whole result, and a journal of the boxes written so far.
///
/// A killed HDF5 writer cannot be trusted, so a checkpoint closes the part, for good, and starts
/// another. The last part absorbs the earlier ones and becomes the result. A shard is a closed
/// part.
class Part {
 public:
  Part(Path path, const Plan& plan);
  /// Starts as a copy of the first shard.
  Part(Path path, const Path& first_shard);

  const Path& path() const { return path_; }
  const hdf5::File& file() const { return file_; }
  bool empty() const { return journal_.empty(); }

  template <class T>
  void put(const std::string& array, const Box& box, const T* values) {
    if (element_count(box.count) == 0) return;
    open_for(array, box).write(box, values);
    record(array, box);
  }

  /// Adds an array that the plan does not list, unless this part has it. A checkpoint starts a new
  /// part, so a task that streams into such an array adds it before each put.
  void add(const ItemArray& array);
  /// Adds such an array and fills it.
  void put(const ItemArray& array, const DeflatedChunks& chunks);

  /// Copies in a part of the same run, whose rows have their final places.
  void absorb_part(const Path& other);
  /// Copies in the next shard: its rows go after those here, and its totals add to these.
  void absorb_shard(const Path& other);

  /// Gives growing axes the lengths of their arrays.
  void settle_axes() const;
  void write_journal() const;
  void close() { file_.close(); }

 private:
  struct Piece {
    std::string array;
    Box box;
  };

  static std::vector<Piece> read_journal(const hdf5::File& file);
  hdf5::Dataset open_for(const std::string& array, const Box& box);
  void record(const std::string& array, const Box& box);
  void copy(const hdf5::Dataset& source, const Piece& piece, std::int64_t row_shift);

  Path path_;
  hdf5::File file_;
  std::vector<Piece> journal_;
  std::set<std::string> grown_;
};

}  // namespace kiln
