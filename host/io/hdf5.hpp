#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "host/core/files.hpp"
#include "host/io/hdf5_call.hpp"
#include "host/io/shape.hpp"

namespace kiln::hdf5 {

Handle library_type(ElementType type);
std::size_t element_bytes(ElementType type);
/// Converts numbers in place, in a buffer that has room for either type.
void convert(const Handle& from, const Handle& to, std::size_t count, void* values);

/// A file, group or dataset: something with attributes.
class Object {
 public:
  explicit Object(Handle handle) : handle_(std::move(handle)) {}

  hid_t id() const { return handle_.id(); }

  void set(const std::string& name, const std::string& value) const;
  void set(const std::string& name, std::int64_t value) const;
  void set(const std::string& name, double value) const;
  template <class T>
  void set_list(const std::string& name, const std::vector<T>& values) const {
    set_attribute(name, library_type(element_type<T>()), {std::ssize(values)}, values.data());
  }
  /// Fixed-length ASCII, for readers that take no other kind of string.
  void set_ascii(const std::string& name, const std::string& value) const;

  bool has(const std::string& name) const;
  std::vector<std::string> attribute_names() const;
  bool is_text(const std::string& name) const;
  std::string text(const std::string& name) const;
  std::vector<double> numbers(const std::string& name) const;
  double number(const std::string& name) const { return numbers(name).at(0); }
  std::int64_t integer(const std::string& name) const {
    return static_cast<std::int64_t>(number(name));
  }

 protected:
  Handle& handle() { return handle_; }

 private:
  void set_attribute(const std::string& name, const Handle& type, const Shape& shape,
                     const void* data) const;

  Handle handle_;
};

class Dataset : public Object {
 public:
  using Object::Object;

  Shape shape() const;
  Handle type() const;
  /// NumPy's name for the element type, such as "float32", or "text" or "other".
  std::string type_name() const;
  bool is_numeric() const { return type_name() != "text" && type_name() != "other"; }
  bool can_grow() const;
  /// Sets the length of the first axis.
  void resize(std::int64_t rows) const;

  void write(const Box& box, const Handle& type, const void* data) const;
  void read(const Box& box, const Handle& type, void* data) const;

  template <class T>
  void write(const Box& box, const T* data) const {
    write(box, library_type(element_type<T>()), data);
  }
  template <class T>
  void write(const std::vector<T>& values) const {
    write(Box::whole(shape()), values.data());
  }
  void write(const Box& box, const std::string* values) const;

  template <class T>
  std::vector<T> read(const Box& box) const {
    std::vector<T> values(element_count(box.count));
    read(box, library_type(element_type<T>()), values.data());
    return values;
  }
  template <class T>
  std::vector<T> read() const {
    return read<T>(Box::whole(shape()));
  }
  std::vector<std::string> read_text() const { return read_text(Box::whole(shape())); }
  std::vector<std::string> read_text(const Box& box) const;
};

/// How a new dataset is stored.
struct Storage {
  Shape chunk;         ///< Empty: in one piece. Otherwise only chunks that are written take space.
  bool grows = false;  ///< Along the first axis. Needs chunks.
  bool deflated = false;  ///< Needs chunks.
};

class Group : public Object {
 public:
  using Object::Object;

  Dataset create_dataset(const std::string& name, ElementType type, const Shape& shape,
                         const Storage& storage = {}) const;
};

/// Paths are from the root, and missing groups are made on the way.
class File : public Object {
 public:
  static File create(const Path& path);
  /// Refuses what is not a readable HDF5 file.
  static File open(const Path& path);
  static File open_to_change(const Path& path);

  bool contains(const std::string& path) const;
  /// The paths of all datasets, in order of name.
  std::vector<std::string> datasets() const;
  Dataset dataset(const std::string& path) const;
  Group group(const std::string& path) const;

  Dataset create_dataset(const std::string& path, ElementType type, const Shape& shape,
                         const Storage& storage = {}) const;
  /// A dataset that shows a box of another one in this file, with any leading axes dropped.
  Dataset create_view(const std::string& path, const Shape& shape, const std::string& source,
                      const Box& box) const;
  void remove(const std::string& path) const;

  /// Asks the system to begin writing to the disk, so that little is left to wait for at the end.
  void start_flushing() const;
  /// Reports what the destructor cannot: a failure to write the file's last bytes.
  void close();

 private:
  using Object::Object;
};

}  // namespace kiln::hdf5
