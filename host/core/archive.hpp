#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

#include "host/core/files.hpp"

namespace kiln {

/// A file of state that only the same build reads back. One function serves to save and to restore:
/// `archive(step, samples)` writes or reads, as the archive was opened. It takes plain values,
/// types with a `state(Archive&)` method, and vectors and strings of those.
class Archive {
 public:
  enum class Mode : std::uint8_t { save, restore };

  /// Restoring first checks the whole file against its checksum, and refuses a damaged one.
  Archive(const Path& path, Mode mode);

  bool saving() const { return mode_ == Mode::save; }

  template <class... Values>
  void operator()(Values&... values) {
    (transfer(values), ...);
  }
  void bytes(std::span<std::byte> bytes);

  /// Ends a saved file with its checksum.
  void seal();

 private:
  template <class T>
  void transfer(T& value) {
    if constexpr (requires { value.state(*this); }) {
      value.state(*this);
    } else if constexpr (std::is_trivially_copyable_v<T>) {
      bytes(std::as_writable_bytes(std::span(&value, 1)));
    } else {
      auto size = value.size();
      transfer(size);
      value.resize(size);
      if constexpr (std::is_arithmetic_v<typename T::value_type>) {
        bytes(std::as_writable_bytes(std::span(value)));
      } else {
        for (auto& element : value) transfer(element);
      }
    }
  }

  Mode mode_;
  SystemFile file_;
  std::int64_t offset_ = 0;
};

}  // namespace kiln
