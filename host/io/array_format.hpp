#pragma once

#include <memory>
#include <optional>
#include <string>

#include "host/core/setting.hpp"
#include "host/io/array.hpp"
#include "host/io/hdf5.hpp"

// The file formats behind ArrayInput.
namespace kiln {

class ArrayFormat {
 public:
  virtual ~ArrayFormat() = default;
  /// Reads `count` values from `first` on, in the file's order. They must be whole slices along
  /// the slowest axis. `type` is float32, float64 or `exact_type`.
  virtual void read(ElementType type, std::int64_t first, std::int64_t count,
                    void* values) const = 0;
  virtual std::vector<ArrayAxis> axes() const { return std::vector<ArrayAxis>(shape.size()); }
  /// Without reading the coordinates, which may be as long as the array.
  virtual std::vector<std::string> axis_names() const {
    return std::vector<std::string>(shape.size());
  }
  virtual std::string units() const { return {}; }
  /// Reads a run of the fastest axis, from each row of an array of one or two axes.
  virtual void read_columns(ElementType type, std::int64_t first, std::int64_t count,
                            void* values) const = 0;

  Shape shape;
  ElementType exact_type = ElementType::float64;
  bool column_major = false;
  bool raw = false;
};

/// The type that NumPy spells like "<f4" or "int16", if it is a real number type.
std::optional<hdf5::Handle> parse_dtype(const std::string& dtype);

/// The first of uint16, float32 and float64 that holds every value of the type.
ElementType exact_type_for(const hdf5::Handle& type);

/// Values of one type that fill a file from `offset` to its end.
std::unique_ptr<ArrayFormat> open_packed(const Path& path, std::int64_t offset, hdf5::Handle type,
                                         Shape shape);

std::unique_ptr<ArrayFormat> open_raw(const Path& path, const Setting& input);
std::unique_ptr<ArrayFormat> open_npy(const Path& path);
/// `dataset` may be empty if the file has only one.
std::unique_ptr<ArrayFormat> open_hdf5(const Path& path, const std::string& dataset);

bool is_npy(const Path& path);
bool is_hdf5(const Path& path);

}  // namespace kiln
