#pragma once

#include <string>
#include <vector>

#include "host/io/hdf5.hpp"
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
    put(array, box, hdf5::library_type(element_type<T>()), values);
  }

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
  void put(const std::string& array, const Box& box, const hdf5::Handle& type, const void* values);
  void copy(const hdf5::Dataset& source, const Piece& piece, std::int64_t row_shift);

  Path path_;
  hdf5::File file_;
  std::vector<Piece> journal_;
};

}  // namespace kiln
