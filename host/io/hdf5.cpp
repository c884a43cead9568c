#include "host/io/hdf5.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "host/core/error.hpp"

namespace kiln::hdf5 {
namespace {

using Extents = std::vector<hsize_t>;

Extents to_extents(const Shape& shape) { return {shape.begin(), shape.end()}; }

Handle make_space(const Shape& shape, bool grows = false) {
  if (shape.empty()) return open(H5Screate, H5S_SCALAR);
  const Extents extents = to_extents(shape);
  Extents limits = extents;
  if (grows) limits[0] = H5S_UNLIMITED;
  return open(H5Screate_simple, static_cast<int>(shape.size()), extents.data(), limits.data());
}

Handle select(const Dataset& dataset, const Box& box) {
  Handle space = open(H5Dget_space, dataset.id());
  if (!box.start.empty()) {
    call(H5Sselect_hyperslab, space.id(), H5S_SELECT_SET, to_extents(box.start).data(), nullptr,
         to_extents(box.count).data(), nullptr);
  }
  return space;
}

/// Creation properties. netCDF readers need the order of creation, and times would make two runs
/// differ for no reason.
Handle tracking_order(hid_t property_class) {
  constexpr unsigned tracked = H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED;
  Handle properties = open(H5Pcreate, property_class);
  call(H5Pset_attr_creation_order, properties.id(), tracked);
  call(H5Pset_obj_track_times, properties.id(), false);
  if (property_class != H5P_DATASET_CREATE)
    call(H5Pset_link_creation_order, properties.id(), tracked);
  return properties;
}

/// Kiln locks its outputs itself, in a way that also works where the file system has no locks.
Handle file_access() {
  Handle properties = open(H5Pcreate, H5P_FILE_ACCESS);
  call(H5Pset_fapl_sec2, properties.id());
  call(H5Pset_file_locking, properties.id(), false, true);
  return properties;
}

/// With later formats, a file whose writer was killed does not open.
Handle write_access() {
  Handle properties = file_access();
  call(H5Pset_libver_bounds, properties.id(), H5F_LIBVER_V18, H5F_LIBVER_V110);
  // Blocks are large and written once, so a chunk cache would only add a copy.
  call(H5Pset_cache, properties.id(), 0, 1, 0, 1.0);
  return properties;
}

std::string parent_of(const std::string& path) { return Path(path).parent_path().string(); }

std::string take_string(char* owned) {
  std::string text = owned != nullptr ? owned : "";
  call(H5free_memory, owned);
  return text;
}

}  // namespace

std::unique_lock<std::recursive_mutex> lock_library() {
  static std::recursive_mutex mutex;
  std::unique_lock lock(mutex);
  // The library's exit handler crashes on a file that could not be closed, as on a full disk.
  [[maybe_unused]] static const herr_t no_exit_handler = H5dont_atexit();
  [[maybe_unused]] thread_local const herr_t silent = H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  return lock;
}

void throw_library_error() {
  std::string reason = "unknown error";
  const auto keep_innermost = [](unsigned, const H5E_error2_t* error, void* target) {
    *static_cast<std::string*>(target) = error->desc;
    return herr_t{1};
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &reason);
  // The system's own words are buried in a dump of addresses and offsets.
  const std::string lead = "error message = '";
  if (const auto at = reason.find(lead); at != std::string::npos) {
    const auto first = at + lead.size();
    reason = reason.substr(first, reason.find('\'', first) - first);
  }
  fail("HDF5: {}", reason);
}

Handle library_type(ElementType type) {
  const auto lock = lock_library();
  const std::array types{H5T_NATIVE_INT8,   H5T_NATIVE_UINT8, H5T_NATIVE_UINT16, H5T_NATIVE_INT32,
                         H5T_NATIVE_UINT32, H5T_NATIVE_INT64, H5T_NATIVE_UINT64, H5T_NATIVE_FLOAT,
                         H5T_NATIVE_DOUBLE, H5T_C_S1};
  Handle handle = open(H5Tcopy, types.at(static_cast<std::size_t>(type)));
  if (type == ElementType::text) {
    call(H5Tset_size, handle.id(), H5T_VARIABLE);
    call(H5Tset_cset, handle.id(), H5T_CSET_UTF8);
  }
  return handle;
}

std::size_t element_bytes(ElementType type) { return call(H5Tget_size, library_type(type).id()); }

void convert(const Handle& from, const Handle& to, std::size_t count, void* values) {
  // The library is a hundred times slower when it changes byte order and type at once.
  const Handle native = open(H5Tcopy, from.id());
  call(H5Tset_order, native.id(), call(H5Tget_order, to.id()));
  call(H5Tconvert, from.id(), native.id(), count, values, nullptr, H5P_DEFAULT);
  call(H5Tconvert, native.id(), to.id(), count, values, nullptr, H5P_DEFAULT);
}

void Object::set_attribute(const std::string& name, const Handle& type, const Shape& shape,
                           const void* data) const {
  if (has(name)) call(H5Adelete, id(), name.c_str());
  const Handle attribute = open(H5Acreate2, id(), name.c_str(), type.id(), make_space(shape).id(),
                                H5P_DEFAULT, H5P_DEFAULT);
  call(H5Awrite, attribute.id(), type.id(), data);
}

void Object::set(const std::string& name, const std::string& value) const {
  const char* text = value.c_str();
  set_attribute(name, library_type(ElementType::text), {}, static_cast<const void*>(&text));
}

void Object::set(const std::string& name, std::int64_t value) const {
  set_attribute(name, library_type(ElementType::int64), {}, &value);
}

void Object::set(const std::string& name, double value) const {
  set_attribute(name, library_type(ElementType::float64), {}, &value);
}

void Object::set_ascii(const std::string& name, const std::string& value) const {
  const Handle type = open(H5Tcopy, H5T_C_S1);
  call(H5Tset_size, type.id(), value.size());
  call(H5Tset_strpad, type.id(), H5T_STR_NULLPAD);
  set_attribute(name, type, {}, value.data());
}

bool Object::has(const std::string& name) const { return call(H5Aexists, id(), name.c_str()) > 0; }

std::vector<std::string> Object::attribute_names() const {
  std::vector<std::string> names;
  const auto collect = [](hid_t, const char* name, const H5A_info_t*, void* target) {
    static_cast<std::vector<std::string>*>(target)->emplace_back(name);
    return herr_t{0};
  };
  call(H5Aiterate2, id(), H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names);
  return names;
}

bool Object::is_text(const std::string& name) const {
  const Handle attribute = open(H5Aopen, id(), name.c_str(), H5P_DEFAULT);
  return call(H5Tget_class, open(H5Aget_type, attribute.id()).id()) == H5T_STRING;
}

std::string Object::text(const std::string& name) const {
  const Handle attribute = open(H5Aopen, id(), name.c_str(), H5P_DEFAULT);
  const auto count = call(H5Sget_simple_extent_npoints, open(H5Aget_space, attribute.id()).id());
  if (count == 0) return "";
  if (count != 1) fail("HDF5: attribute {} is not one string", name);
  if (const Handle stored = open(H5Aget_type, attribute.id());
      is_text(name) && call(H5Tis_variable_str, stored.id()) == 0) {
    std::string text(call(H5Tget_size, stored.id()), '\0');
    call(H5Aread, attribute.id(), stored.id(), text.data());
    return text.substr(0, text.find('\0'));
  }
  char* owned = nullptr;
  call(H5Aread, attribute.id(), library_type(ElementType::text).id(), static_cast<void*>(&owned));
  return take_string(owned);
}

std::vector<double> Object::numbers(const std::string& name) const {
  const Handle attribute = open(H5Aopen, id(), name.c_str(), H5P_DEFAULT);
  std::vector<double> values(
      call(H5Sget_simple_extent_npoints, open(H5Aget_space, attribute.id()).id()));
  call(H5Aread, attribute.id(), H5T_NATIVE_DOUBLE, values.data());
  return values;
}

Shape Dataset::shape() const {
  const Handle space = open(H5Dget_space, id());
  Extents extents(call(H5Sget_simple_extent_ndims, space.id()));
  call(H5Sget_simple_extent_dims, space.id(), extents.data(), nullptr);
  return {extents.begin(), extents.end()};
}

Handle Dataset::type() const { return open(H5Dget_type, id()); }

std::string Dataset::type_name() const {
  const Handle stored = type();
  const std::size_t bits = 8 * call(H5Tget_size, stored.id());
  switch (call(H5Tget_class, stored.id())) {
    case H5T_FLOAT:
      return fmt::format("float{}", bits);
    case H5T_INTEGER:
      return fmt::format("{}int{}", call(H5Tget_sign, stored.id()) == H5T_SGN_NONE ? "u" : "",
                         bits);
    case H5T_STRING:
      return "text";
    default:
      return "other";
  }
}

bool Dataset::can_grow() const {
  Extents limits(shape().size());
  call(H5Sget_simple_extent_dims, open(H5Dget_space, id()).id(), nullptr, limits.data());
  return !limits.empty() && limits[0] == H5S_UNLIMITED;
}

void Dataset::resize(std::int64_t rows) const {
  Extents extents = to_extents(shape());
  extents.at(0) = rows;
  call(H5Dset_extent, id(), extents.data());
}

void Dataset::write(const Box& box, const Handle& type, const void* data) const {
  if (element_count(box.count) == 0) return;
  call(H5Dwrite, id(), type.id(), make_space(box.count).id(), select(*this, box).id(), H5P_DEFAULT,
       data);
}

void Dataset::read(const Box& box, const Handle& type, void* data) const {
  if (element_count(box.count) == 0) return;
  call(H5Dread, id(), type.id(), make_space(box.count).id(), select(*this, box).id(), H5P_DEFAULT,
       data);
}

void Dataset::write(const Box& box, const std::string* values) const {
  std::vector<const char*> pointers(element_count(box.count));
  std::ranges::transform(std::span(values, pointers.size()), pointers.begin(),
                         [](const std::string& value) { return value.c_str(); });
  write(box, library_type(ElementType::text), static_cast<const void*>(pointers.data()));
}

std::vector<std::string> Dataset::read_text(const Box& box) const {
  std::vector<char*> owned(element_count(box.count));
  read(box, library_type(ElementType::text), static_cast<void*>(owned.data()));
  std::vector<std::string> values(owned.size());
  std::ranges::transform(owned, values.begin(), take_string);
  return values;
}

Dataset Group::create_dataset(const std::string& name, ElementType type, const Shape& shape,
                              const Storage& storage) const {
  const Handle properties = tracking_order(H5P_DATASET_CREATE);
  if (!storage.chunk.empty()) {
    call(H5Pset_chunk, properties.id(), static_cast<int>(shape.size()),
         to_extents(storage.chunk).data());
    // The library insists on filling texts.
    if (type != ElementType::text) call(H5Pset_fill_time, properties.id(), H5D_FILL_TIME_NEVER);
    if (storage.deflated) call(H5Pset_deflate, properties.id(), 1);
  }
  return Dataset(hdf5::open(H5Dcreate2, id(), name.c_str(), library_type(type).id(),
                            make_space(shape, storage.grows).id(), H5P_DEFAULT, properties.id(),
                            H5P_DEFAULT));
}

File File::create(const Path& path) {
  const auto lock = lock_library();
  return File(hdf5::open(H5Fcreate, path.c_str(), H5F_ACC_TRUNC,
                         tracking_order(H5P_FILE_CREATE).id(), write_access().id()));
}

File File::open(const Path& path) {
  const auto lock = lock_library();
  try {
    return File(hdf5::open(H5Fopen, path.c_str(), H5F_ACC_RDONLY, file_access().id()));
  } catch (const std::runtime_error& error) {
    refuse("cannot read {}: {}", path.string(), error.what());
  }
}

File File::open_to_change(const Path& path) {
  const auto lock = lock_library();
  return File(hdf5::open(H5Fopen, path.c_str(), H5F_ACC_RDWR, write_access().id()));
}

bool File::contains(const std::string& path) const {
  if (path.empty() || path == "/") return true;
  return contains(parent_of(path)) && call(H5Lexists, id(), path.c_str(), H5P_DEFAULT) > 0;
}

std::vector<std::string> File::datasets() const {
  std::vector<std::string> links;
  const auto collect = [](hid_t, const char* name, const H5L_info_t* info, void* target) {
    if (info->type == H5L_TYPE_HARD)
      static_cast<std::vector<std::string>*>(target)->push_back(std::string("/") + name);
    return herr_t{0};
  };
  call(H5Lvisit, id(), H5_INDEX_NAME, H5_ITER_INC, collect, &links);
  std::erase_if(links, [&](const std::string& link) {
    return call(H5Iget_type, hdf5::open(H5Oopen, id(), link.c_str(), H5P_DEFAULT).id()) !=
           H5I_DATASET;
  });
  return links;
}

Dataset File::dataset(const std::string& path) const {
  return Dataset(hdf5::open(H5Dopen2, id(), path.c_str(), H5P_DEFAULT));
}

Group File::group(const std::string& path) const {
  if (contains(path))
    return Group(hdf5::open(H5Gopen2, id(), path.empty() ? "/" : path.c_str(), H5P_DEFAULT));
  group(parent_of(path));
  return Group(hdf5::open(H5Gcreate2, id(), path.c_str(), H5P_DEFAULT,
                          tracking_order(H5P_GROUP_CREATE).id(), H5P_DEFAULT));
}

Dataset File::create_dataset(const std::string& path, ElementType type, const Shape& shape,
                             const Storage& storage) const {
  return group(parent_of(path)).create_dataset(Path(path).filename(), type, shape, storage);
}

Dataset File::create_view(const std::string& path, const Shape& shape, const std::string& source,
                          const Box& box) const {
  group(parent_of(path));
  const Dataset shown = dataset(source);
  const Handle space = make_space(shape);
  const Handle properties = tracking_order(H5P_DATASET_CREATE);
  call(H5Pset_virtual, properties.id(), space.id(), ".", source.c_str(), select(shown, box).id());
  return Dataset(hdf5::open(H5Dcreate2, id(), path.c_str(), shown.type().id(), space.id(),
                            H5P_DEFAULT, properties.id(), H5P_DEFAULT));
}

void File::remove(const std::string& path) const {
  call(H5Ldelete, id(), path.c_str(), H5P_DEFAULT);
}

void File::start_flushing() const {
  void* descriptor = nullptr;
  call(H5Fget_vfd_handle, id(), H5P_DEFAULT, &descriptor);
  sync_file_range(*static_cast<int*>(descriptor), 0, 0, SYNC_FILE_RANGE_WRITE);
}

void File::close() {
  call(H5Fflush, id(), H5F_SCOPE_LOCAL);
  call(H5Fclose, handle().release());
}

}  // namespace kiln::hdf5
