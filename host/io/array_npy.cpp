// NumPy's .npy: a magic string, a version, the header's length, a Python dict, and packed values.

#include <charconv>
#include <string_view>

#include "host/core/error.hpp"
#include "host/core/text.hpp"
#include "host/io/array_format.hpp"

namespace kiln {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

std::string read_bytes(const SystemFile& file, std::int64_t offset, std::int64_t count) {
  std::string bytes(count, '\0');
  file.read(offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

/// What follows a key of the header's dict, or nothing.
std::string_view after_key(std::string_view header, std::string_view key) {
  const auto colon = header.find(':', header.find(key));
  return colon == std::string_view::npos ? "" : trim(header.substr(colon + 1));
}

std::optional<Shape> parse_shape(std::string_view text) {
  if (!text.starts_with('(')) return std::nullopt;
  Shape shape;
  for (text = trim(text.substr(1)); !text.starts_with(')');) {
    std::int64_t length = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), length);
    if (error != std::errc() || length < 0) return std::nullopt;
    shape.push_back(length);
    text.remove_prefix(std::min(text.find_first_not_of("L, ", end - text.data()), text.size()));
  }
  return shape;
}

}  // namespace

bool is_npy(const Path& path) {
  const SystemFile file(path, SystemFile::Mode::read);
  return file.size() >= std::ssize(magic) && read_bytes(file, 0, std::ssize(magic)) == magic;
}

std::unique_ptr<ArrayFormat> open_npy(const Path& path) {
  constexpr std::int64_t length_offset = 8;
  const SystemFile file(path, SystemFile::Mode::read);
  const std::int64_t length_bytes = read_bytes(file, std::ssize(magic), 1)[0] == 1 ? 2 : 4;
  std::int64_t header_bytes = 0;
  int shift = 0;
  for (const char byte : read_bytes(file, length_offset, length_bytes)) {
    header_bytes += std::int64_t{static_cast<unsigned char>(byte)} << shift;
    shift += 8;
  }
  const std::int64_t header_offset = length_offset + length_bytes;
  const std::string header = read_bytes(file, header_offset, std::min(header_bytes, file.size()));

  const std::string_view description = after_key(header, "descr");
  const std::string_view order = after_key(header, "fortran_order");
  auto shape = parse_shape(after_key(header, "shape"));
  if (!shape || description.empty() || !(order.starts_with("True") || order.starts_with("False"))) {
    refuse("{} has a damaged .npy header", path.string());
  }
  const std::string dtype(description.substr(1, description.find(description[0], 1) - 1));
  auto type = parse_dtype(dtype);
  if (!type) refuse("{} does not hold real numbers: its dtype is {:.40}", path.string(), dtype);

  auto format =
      open_packed(path, header_offset + header_bytes, std::move(*type), std::move(*shape));
  format->column_major = order.starts_with("True");
  return format;
}

}  // namespace kiln
