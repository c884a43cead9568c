#include "host/io/item_array.hpp"

#include <fmt/format.h>
#include <hdf5_hl.h>
#include <libdeflate.h>

#include <array>
#include <memory>
#include <new>

#include "host/io/labelled.hpp"

namespace kiln {

using hdf5::call;

namespace {

/// How netCDF marks a dimension without values.
constexpr std::string_view bare_axis_name = "This is a netCDF dimension but not a netCDF variable.";

/// It is never written, and so takes no space.
void create_bare_axis(const hdf5::File& file, const std::string& path, std::int64_t length) {
  const auto name = fmt::format("{}{:10}", bare_axis_name, length);
  call(H5DSset_scale, file.create_dataset(path, ElementType::int8, {length}).id(), name.c_str());
}

herr_t find_if_numbered(hid_t /*dataset*/, unsigned /*axis*/, hid_t scale, void* numbered) {
  std::array<char, 128> name{};
  H5DSget_scale_name(scale, name.data(), name.size());
  *static_cast<bool*>(numbered) = !std::string_view(name.data()).starts_with(bare_axis_name);
  return 1;
}

hdf5::Dataset create_deflated(const hdf5::File& file, const ItemArray& array,
                              const std::vector<std::string>& axes) {
  hdf5::Storage storage{.chunk = array.shape, .deflated = true};
  storage.chunk[0] = array.chunk_rows;
  hdf5::Dataset dataset = file.create_dataset(array.path, array.type, array.shape, storage);
  attach_axes(file, dataset, axes);
  return dataset;
}

}  // namespace

std::vector<std::byte> deflate_chunk(std::span<const std::byte> values) {
  const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor(
      libdeflate_alloc_compressor(1), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  const std::size_t room = libdeflate_zlib_compress_bound(compressor.get(), values.size());
  const auto packed = std::make_unique_for_overwrite<std::byte[]>(room);
  const std::size_t size =
      libdeflate_zlib_compress(compressor.get(), values.data(), values.size(), packed.get(), room);
  return {packed.get(), packed.get() + size};
}

hdf5::Dataset create_item_array(const hdf5::File& file, const ItemArray& array) {
  std::vector<std::string> axes(array.axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    axes[i] = Path(array.path).replace_filename(array.axes[i]).string();
    if (array.numbered || i + 1 < axes.size()) {
      create_axis(file, {axes[i], array.shape[i]});
    } else {
      create_bare_axis(file, axes[i], array.shape[i]);
    }
  }
  hdf5::Dataset dataset = array.chunk_rows > 0 ? create_deflated(file, array, axes)
                                               : create_array(file, {array.path, array.type, axes});
  for (const auto& [name, value] : array.attributes) dataset.set(name, value);
  return dataset;
}

ItemArray describe_item_array(const std::string& path, const hdf5::Dataset& dataset) {
  ItemArray array{.path = path, .type = ElementType::int8, .shape = dataset.shape()};
  while (call(H5Tequal, dataset.type().id(), hdf5::library_type(array.type).id()) == 0) {
    array.type = static_cast<ElementType>(static_cast<int>(array.type) + 1);
  }
  for (const std::string& axis : axes_of(dataset)) array.axes.push_back(Path(axis).filename());
  call(H5DSiterate_scales, dataset.id(), array.shape.size() - 1, nullptr, find_if_numbered,
       &array.numbered);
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
