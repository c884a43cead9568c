#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "host/io/hdf5.hpp"

// Arrays whose axes are named by dimension scales, as netCDF and xarray expect.
namespace kiln {

/// The length of an axis along which rows are appended.
inline constexpr std::int64_t growing = -1;

struct Axis {
  std::string path;  ///< "/time". Arrays in that group, or below it, can use the axis.
  /// A length numbers the axis from 0.
  std::variant<std::int64_t, std::vector<double>, std::vector<std::string>> labels;
  std::string units;

  std::int64_t length() const;
};

struct LabelledArray {
  std::string path;
  ElementType type = ElementType::float32;
  std::vector<std::string> axes;  ///< Paths, slowest first. Only the first may be growing.
  std::string units;
};

void create_axis(const hdf5::File& file, const Axis& axis);
/// Sets the length of a growing axis, and numbers it.
void grow_axis(const hdf5::Dataset& axis, std::int64_t length);

void attach_axes(const hdf5::File& file, const hdf5::Dataset& dataset,
                 const std::vector<std::string>& axes);
/// The path of each axis's scale, or nothing for an axis without one.
std::vector<std::string> axes_of(const hdf5::Dataset& dataset);
bool is_axis(const hdf5::Dataset& dataset);

/// For an array that is written in blocks. What is never written takes no space.
hdf5::Dataset create_array(const hdf5::File& file, const LabelledArray& array);

/// For a small array that is written at once.
template <class T>
void write_array(const hdf5::File& file, const std::string& path,
                 const std::vector<std::string>& axes, const std::vector<T>& values) {
  Shape shape;
  for (const std::string& axis : axes) shape.push_back(file.dataset(axis).shape().at(0));
  const hdf5::Dataset dataset = file.create_dataset(path, element_type<T>(), shape);
  dataset.write(values);
  attach_axes(file, dataset, axes);
}

/// Applies netCDF's conventions for missing and packed values to some that were read from the
/// dataset, as float or double.
template <class T>
void unpack(const hdf5::Dataset& dataset, std::span<T> values);

/// Unlinks an array, which frees its space for what is written next.
void remove_array(const hdf5::File& file, const std::string& path);

}  // namespace kiln
