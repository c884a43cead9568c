#include "host/io/item_array.hpp"

#include <fmt/format.h>
#include <hdf5_hl.h>

#include <array>

#include "host/io/labelled.hpp"

namespace kiln {

using hdf5::call;

namespace {

/// How netCDF marks a dimension without values.
constexpr std::string_view bare_axis_name = "This is a netCDF dimension but not a netCDF variable.";

/// It is never written, and so takes no space.
hdf5::Dataset create_bare_axis(const hdf5::Group& group, const std::string& name,
                               std::int64_t length) {
  const auto mark = fmt::format("{}{:10}", bare_axis_name, length);
  hdf5::Dataset axis = group.create_dataset(name, ElementType::int8, {length});
  call(H5DSset_scale, axis.id(), mark.c_str());
  return axis;
}

hdf5::Dataset create_numbered_axis(const hdf5::File& file, const std::string& path,
                                   std::int64_t length) {
  create_axis(file, {path, length});
  return file.dataset(path);
}

herr_t count_if_bare(hid_t /*dataset*/, unsigned /*axis*/, hid_t scale, void* count) {
  std::array<char, 128> name{};
  H5DSget_scale_name(scale, name.data(), name.size());
  if (std::string_view(name.data()).starts_with(bare_axis_name))
    ++*static_cast<std::size_t*>(count);
  return 1;
}

hdf5::Dataset create_deflated(const hdf5::Group& group, const ItemArray& array,
                              const std::vector<hdf5::Dataset>& axes) {
  hdf5::Storage storage{.chunk = array.shape, .deflated = true};
  storage.chunk[0] = array.chunk_rows;
  hdf5::Dataset dataset =
      group.create_dataset(Path(array.path).filename(), array.type, array.shape, storage);
  for (unsigned i = 0; i < axes.size(); ++i) call(H5DSattach_scale, dataset.id(), axes[i].id(), i);
  return dataset;
}

}  // namespace

hdf5::Dataset create_item_array(const hdf5::File& file, const ItemArray& array) {
  // Batches have thousands of these, and each path from the root costs a search.
  const hdf5::Group group = file.group(Path(array.path).parent_path());
  std::vector<std::string> paths(array.axes.size());
  std::vector<hdf5::Dataset> axes;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    paths[i] = Path(array.path).replace_filename(array.axes[i]).string();
    axes.push_back(i + array.bare_axes < paths.size()
                       ? create_numbered_axis(file, paths[i], array.shape[i])
                       : create_bare_axis(group, array.axes[i], array.shape[i]));
  }
  hdf5::Dataset dataset = array.chunk_rows > 0
                              ? create_deflated(group, array, axes)
                              : create_array(file, {array.path, array.type, paths});
  for (const auto& [name, value] : array.attributes) dataset.set(name, value);
  return dataset;
}

ItemArray describe_item_array(const std::string& path, const hdf5::Dataset& dataset) {
  ItemArray array{.path = path, .type = ElementType::int8, .shape = dataset.shape()};
  while (call(H5Tequal, dataset.type().id(), hdf5::library_type(array.type).id()) == 0) {
    array.type = static_cast<ElementType>(static_cast<int>(array.type) + 1);
  }
  for (const std::string& axis : axes_of(dataset)) array.axes.push_back(Path(axis).filename());
  for (unsigned axis = 0; axis < array.shape.size(); ++axis) {
    call(H5DSiterate_scales, dataset.id(), axis, nullptr, count_if_bare, &array.bare_axes);
  }
  for (const std::string& name : dataset.attribute_names()) {
    if (name != "DIMENSION_LIST") array.attributes.emplace_back(name, dataset.number(name));
  }
  const hdf5::Handle properties = hdf5::open(H5Dget_create_plist, dataset.id());
  if (call(H5Pget_nfilters, properties.id()) > 0) {
    hsize_t rows = 0;
    call(H5Pget_chunk, properties.id(), 1, &rows);
    array.chunk_rows = static_cast<std::int64_t>(rows);
  }
  return array;
}

void write_chunks(const hdf5::Dataset& dataset, const ItemArray& array,
                  const DeflatedChunks& chunks) {
  std::vector<hsize_t> start(array.shape.size());
  for (const auto& chunk : chunks) {
    call(H5Dwrite_chunk, dataset.id(), H5P_DEFAULT, 0, start.data(), chunk.size(), chunk.data());
    start[0] += array.chunk_rows;
  }
}

DeflatedChunks read_chunks(const hdf5::Dataset& dataset, const ItemArray& array) {
  DeflatedChunks chunks;
  for (std::vector<hsize_t> start(array.shape.size()); std::cmp_less(start[0], array.shape[0]);
       start[0] += array.chunk_rows) {
    hsize_t size = 0;
    call(H5Dget_chunk_storage_size, dataset.id(), start.data(), &size);
    std::uint32_t skipped_filters = 0;
    call(H5Dread_chunk, dataset.id(), H5P_DEFAULT, start.data(), &skipped_filters,
         chunks.emplace_back(size).data());
  }
  return chunks;
}

}  // namespace kiln
