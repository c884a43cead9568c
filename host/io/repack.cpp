#include "host/io/repack.hpp"

#include "host/io/labelled.hpp"

namespace kiln {
namespace {

std::vector<std::string> names_in_root(const hdf5::File& file) {
  std::vector<std::string> names;
  const auto collect = [](hid_t, const char* name, const H5L_info_t*, void* target) {
    static_cast<std::vector<std::string>*>(target)->emplace_back(name);
    return herr_t{0};
  };
  hdf5::call(H5Literate, file.id(), H5_INDEX_CRT_ORDER, H5_ITER_INC, nullptr, collect, &names);
  return names;
}

void copy_attribute(const hdf5::File& from, const hdf5::File& to, const std::string& name) {
  if (from.is_text(name)) return to.set(name, from.text(name));
  const hdf5::Handle source = hdf5::open(H5Aopen, from.id(), name.c_str(), H5P_DEFAULT);
  const hdf5::Handle type = hdf5::open(H5Aget_type, source.id());
  const hdf5::Handle space = hdf5::open(H5Aget_space, source.id());
  const hdf5::Handle target = hdf5::open(H5Acreate2, to.id(), name.c_str(), type.id(), space.id(),
                                         H5P_DEFAULT, H5P_DEFAULT);
  std::vector<std::byte> bytes(hdf5::call(H5Aget_storage_size, source.id()));
  hdf5::call(H5Aread, source.id(), type.id(), bytes.data());
  hdf5::call(H5Awrite, target.id(), type.id(), bytes.data());
}

/// Arrays and their axes refer to each other by address, which a copy does not translate.
void reattach_axes(const hdf5::File& from, const hdf5::File& to) {
  const std::vector<std::string> paths = from.datasets();
  for (const std::string& path : paths) {
    const hdf5::Dataset dataset = to.dataset(path);
    for (const char* name : {"DIMENSION_LIST", "REFERENCE_LIST"}) {
      if (dataset.has(name)) hdf5::call(H5Adelete, dataset.id(), name);
    }
  }
  for (const std::string& path : paths) {
    const hdf5::Dataset source = from.dataset(path);
    if (source.has("DIMENSION_LIST")) attach_axes(to, to.dataset(path), axes_of(source));
  }
}

}  // namespace

bool has_dead_space(const hdf5::File& file) {
  constexpr hsize_t tolerated_bytes = 1 << 20;
  hsize_t size = 0;
  hdf5::call(H5Fget_filesize, file.id(), &size);
  return static_cast<hsize_t>(hdf5::call(H5Fget_freespace, file.id())) > tolerated_bytes + size / 8;
}

void repack(const Path& path, const Path& copy) {
  const auto from = hdf5::File::open(path);
  auto to = hdf5::File::create(copy);
  for (const std::string& name : names_in_root(from)) {
    hdf5::call(H5Ocopy, from.id(), name.c_str(), to.id(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT);
  }
  for (const std::string& name : from.attribute_names()) copy_attribute(from, to, name);
  reattach_axes(from, to);
  to.close();
}

}  // namespace kiln
