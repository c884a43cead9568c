#pragma once

#include <memory>
#include <optional>
#include <string>

#include "host/core/setting.hpp"
#include "host/io/hdf5.hpp"

// The file formats behind ArrayInput.
namespace kiln {

class ArrayFormat {
 public:
  virtual ~ArrayFormat() = default;
  /// `type` is float32 or float64.
  virtual void read(ElementType type, void* values) const = 0;

  Shape shape;
  bool column_major = false;
  bool raw = false;
  std::string axis_names;
};

/// The type that NumPy spells like "<f4" or "int16", if it is a real number type.
std::optional<hdf5::Handle> parse_dtype(const std::string& dtype);

/// Values of one type that fill a file from `offset` to its end.
std::unique_ptr<ArrayFormat> open_packed(const Path& path, std::int64_t offset, hdf5::Handle type,
                                         Shape shape);

std::unique_ptr<ArrayFormat> open_raw(const Path& path, const Setting& input);
std::unique_ptr<ArrayFormat> open_npy(const Path& path);
std::unique_ptr<ArrayFormat> open_hdf5(const Path& path, const Setting& input);

bool is_npy(const Path& path);
bool is_hdf5(const Path& path);

}  // namespace kiln
