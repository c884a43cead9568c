#pragma once

#include <hdf5.h>

#include <mutex>
#include <utility>

// The one way into the HDF5 C library.
namespace kiln::hdf5 {

/// Not every build of the library is thread-safe, so all calls hold this lock.
std::unique_lock<std::recursive_mutex> lock_library();

/// Throws the reason why the last call failed.
[[noreturn]] void throw_library_error();

template <class Function, class... Arguments>
auto call(Function function, Arguments... arguments) {
  const auto lock = lock_library();
  const auto result = function(arguments...);
  if (result < 0) throw_library_error();
  return result;
}

/// Owns one reference to an identifier of any kind.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle() {
    const auto lock = lock_library();
    if (id_ >= 0) H5Idec_ref(id_);
  }

  hid_t id() const { return id_; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_;
};

template <class Function, class... Arguments>
Handle open(Function function, Arguments... arguments) {
  return Handle(call(function, arguments...));
}

}  // namespace kiln::hdf5
