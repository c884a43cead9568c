#pragma once

#include <memory>
#include <string>
#include <vector>

#include "host/core/large_vector.hpp"
#include "host/core/setting.hpp"
#include "host/io/shape.hpp"

namespace kiln {

class ArrayFormat;

/// The setting that names an input's file: the input itself, or its `file` key.
Setting file_setting(const Setting& input);

/// Whether the file is HDF5 or .npy, by its first bytes.
bool describes_itself(const Path& path);

/// Refuses a file of a format that people may expect to be read, and says how to convert it.
void refuse_foreign_format(const Setting& input, const Path& path);

/// What a file says of an axis, as netCDF does. Any of it may be empty.
struct ArrayAxis {
  std::string name;
  std::vector<double> coordinates;
  std::string units;
  std::string positive;  ///< "up" or "down".
};

/// An array in an HDF5, .npy or raw binary file, named by a path or by a table with `file` and
/// `dataset`, or `shape` and `dtype`. Opening reads no values.
class ArrayInput {
 public:
  explicit ArrayInput(const Setting& input);
  ArrayInput(const ArrayInput&) = delete;
  ArrayInput& operator=(const ArrayInput&) = delete;
  ~ArrayInput();

  /// The keys that an array input's table may have, and these of the caller's.
  static std::vector<std::string> keys(std::vector<std::string> own);

  const Shape& shape() const;
  /// How far apart, in the values that read() gives, neighbours along each axis are.
  Shape strides() const;
  std::vector<ArrayAxis> axes() const;
  /// Of the values. Empty if the file gives none.
  std::string units() const;
  bool is_raw() const;

  /// All values, in the file's order, as float or double.
  template <class T>
  LargeVector<T> read() const;

 private:
  std::unique_ptr<ArrayFormat> format_;
};

}  // namespace kiln
