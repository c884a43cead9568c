#include "host/io/labelled.hpp"

#include <hdf5_hl.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace kiln {
namespace {

/// Large enough to write at the disk's speed, and small enough to read a slice cheaply.
constexpr std::int64_t chunk_bytes = 4 << 20;
/// A chunk is stored whole, however little of it is written. So growing arrays get small ones, and
/// others get enough of them that a shard or a checkpoint's part is little larger than its share.
constexpr std::int64_t least_chunk_bytes = 64 << 10;
constexpr std::int64_t least_chunks = 64;

/// Whole fast axes, and an even share of the first axis that does not fit.
Shape choose_chunk(const Shape& shape, std::int64_t room) {
  Shape chunk(shape.size(), 1);
  for (auto axis = std::ssize(shape) - 1; axis >= 0 && room > 1; --axis) {
    const std::int64_t length = shape[axis] > 0 ? shape[axis] : room;
    const std::int64_t pieces = (length + room - 1) / room;
    chunk[axis] = (length + pieces - 1) / pieces;
    room = pieces > 1 ? 1 : room / length;
  }
  return chunk;
}

hdf5::Dataset create_blocked(const hdf5::File& file, const std::string& path, ElementType type,
                             const Shape& shape, bool grows) {
  const auto bytes = static_cast<std::int64_t>(hdf5::element_bytes(type));
  const std::int64_t room = std::clamp(grows ? 0 : element_count(shape) / least_chunks,
                                       least_chunk_bytes / bytes, chunk_bytes / bytes);
  if (!grows && element_count(shape) <= room) return file.create_dataset(path, type, shape);
  return file.create_dataset(path, type, shape, {choose_chunk(shape, room), grows});
}

void number_axis(const hdf5::Dataset& axis) {
  for_each_slab(Box::whole(axis.shape()), chunk_bytes, [&](const Box& box) {
    std::vector<std::int64_t> numbers(box.count[0]);
    std::iota(numbers.begin(), numbers.end(), box.start[0]);
    axis.write(box, numbers.data());
  });
}

hdf5::Dataset write_labels(const hdf5::File& file, const std::string& path, std::int64_t length) {
  hdf5::Dataset axis = create_blocked(file, path, ElementType::int64,
                                      {std::max<std::int64_t>(length, 0)}, length == growing);
  number_axis(axis);
  return axis;
}

template <class T>
hdf5::Dataset write_labels(const hdf5::File& file, const std::string& path,
                           const std::vector<T>& labels) {
  hdf5::Dataset axis = file.create_dataset(path, element_type<T>(), {std::ssize(labels)});
  axis.write(labels);
  return axis;
}

std::string path_of(hid_t object) {
  std::string path(std::max<ssize_t>(H5Iget_name(object, nullptr, 0), 0), '\0');
  H5Iget_name(object, path.data(), path.size() + 1);
  return path;
}

/// The name of an object in a group, or nothing.
std::string name_in_group(hid_t object, const Path& group) {
  struct Search {
    hobj_ref_t wanted{};
    std::string name;
  } search;
  const auto compare = [](hid_t parent, const char* name, const H5L_info_t* link, void* target) {
    auto& [wanted, found] = *static_cast<Search*>(target);
    hobj_ref_t other{};
    const bool same = link->type == H5L_TYPE_HARD &&
                      H5Rcreate(&other, parent, name, H5R_OBJECT, -1) >= 0 && other == wanted;
    if (same) found = name;
    return herr_t{same ? 1 : 0};
  };
  if (H5Rcreate(&search.wanted, object, ".", H5R_OBJECT, -1) < 0) return "";
  H5Literate_by_name(object, group.c_str(), H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, compare,
                     &search, H5P_DEFAULT);
  return search.name;
}

/// The library names a scale by searching the whole file, so the dataset's own group is tried
/// first.
herr_t keep_scale_path(hid_t dataset, unsigned /*axis*/, hid_t scale, void* target) {
  const Path group = Path(path_of(dataset)).parent_path();
  const std::string name = name_in_group(scale, group);
  *static_cast<std::string*>(target) = name.empty() ? path_of(scale) : (group / name).string();
  return 1;
}

}  // namespace

std::int64_t Axis::length() const {
  return std::visit(
      []<class T>(const T& values) -> std::int64_t {
        if constexpr (std::is_integral_v<T>) {
          return values;
        } else {
          return std::ssize(values);
        }
      },
      labels);
}

void create_axis(const hdf5::File& file, const Axis& axis) {
  const hdf5::Dataset scale = std::visit(
      [&](const auto& labels) { return write_labels(file, axis.path, labels); }, axis.labels);
  hdf5::call(H5DSset_scale, scale.id(), Path(axis.path).filename().c_str());
  if (!axis.units.empty()) scale.set("units", axis.units);
}

void grow_axis(const hdf5::Dataset& axis, std::int64_t length) {
  if (axis.shape().at(0) == length) return;
  axis.resize(length);
  number_axis(axis);
}

void attach_axes(const hdf5::File& file, const hdf5::Dataset& dataset,
                 const std::vector<std::string>& axes) {
  for (unsigned axis = 0; axis < axes.size(); ++axis) {
    hdf5::call(H5DSattach_scale, dataset.id(), file.dataset(axes[axis]).id(), axis);
  }
}

std::vector<std::string> axes_of(const hdf5::Dataset& dataset) {
  std::vector<std::string> paths(dataset.shape().size());
  if (!dataset.has("DIMENSION_LIST")) return paths;
  for (unsigned axis = 0; axis < paths.size(); ++axis) {
    hdf5::call(H5DSiterate_scales, dataset.id(), axis, nullptr, keep_scale_path, &paths[axis]);
  }
  return paths;
}

bool is_axis(const hdf5::Dataset& dataset) { return hdf5::call(H5DSis_scale, dataset.id()) > 0; }

hdf5::Dataset create_array(const hdf5::File& file, const LabelledArray& array) {
  Shape shape;
  for (const std::string& axis : array.axes) shape.push_back(file.dataset(axis).shape().at(0));
  const bool grows = !shape.empty() && file.dataset(array.axes[0]).can_grow();
  hdf5::Dataset dataset = create_blocked(file, array.path, array.type, shape, grows);
  attach_axes(file, dataset, array.axes);
  if (!array.units.empty()) dataset.set("units", array.units);
  return dataset;
}

template <class T>
void unpack(const hdf5::Dataset& dataset, std::span<T> values) {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  const auto attribute = [&](const char* name, double otherwise) {
    return dataset.has(name) ? dataset.number(name) : otherwise;
  };
  const auto missing = static_cast<T>(attribute("_FillValue", nan));
  const double scale = attribute("scale_factor", 1);
  const double offset = attribute("add_offset", 0);
  if (std::isnan(missing) && scale == 1 && offset == 0) return;
  for (T& value : values) value = static_cast<T>(value == missing ? nan : value * scale + offset);
}

template void unpack(const hdf5::Dataset&, std::span<float>);
template void unpack(const hdf5::Dataset&, std::span<double>);

void remove_array(const hdf5::File& file, const std::string& path) {
  {
    const hdf5::Dataset dataset = file.dataset(path);
    const auto axes = axes_of(dataset);
    for (unsigned axis = 0; axis < axes.size(); ++axis) {
      hdf5::call(H5DSdetach_scale, dataset.id(), file.dataset(axes[axis]).id(), axis);
    }
  }
  file.remove(path);
}

}  // namespace kiln
