#include <algorithm>
#include <cstring>
#include <utility>

#include "host/core/error.hpp"
#include "host/core/parallel.hpp"
#include "host/core/text.hpp"
#include "host/io/array_format.hpp"

namespace kiln {
namespace {

using hdf5::call;

hdf5::Handle half_precision() {
  hdf5::Handle type = hdf5::open(H5Tcopy, H5T_IEEE_F32LE);
  call(H5Tset_fields, type.id(), 15, 10, 5, 0, 10);
  call(H5Tset_size, type.id(), 2);
  call(H5Tset_ebias, type.id(), 15);
  return type;
}

class PackedArray final : public ArrayFormat {
 public:
  PackedArray(const Path& path, std::int64_t offset, hdf5::Handle type, Shape lengths)
      : file_(path, SystemFile::Mode::read),
        offset_(offset),
        type_(std::move(type)),
        stored_bytes_(static_cast<std::int64_t>(call(H5Tget_size, type_.id()))) {
    shape = std::move(lengths);
    exact_type = exact_type_for(type_);
    stored_exactly_ = call(H5Tequal, type_.id(), hdf5::library_type(exact_type).id()) > 0;
    const double needed = unchecked_count(shape) * static_cast<double>(stored_bytes_);
    if (needed != static_cast<double>(file_.size() - offset)) {
      refuse("{} has the wrong size: shape {} of {}-byte values needs {:.0f} bytes, but it has {}",
             path.string(), format_shape(shape), stored_bytes_, needed, file_.size() - offset);
    }
  }

  void read(ElementType type, std::int64_t first, std::int64_t count, void* values) const override {
    constexpr std::int64_t block_values = 1 << 19;
    // Such a read keeps clear of the HDF5 library, whose lock the result's writer needs.
    const bool as_stored = stored_exactly_ && type == exact_type;
    const auto wanted_bytes =
        as_stored ? stored_bytes_ : static_cast<std::int64_t>(hdf5::element_bytes(type));
    parallel_for(count, block_values, [&](std::int64_t begin, std::int64_t end) {
      const std::span target(static_cast<std::byte*>(values) + begin * wanted_bytes,
                             (end - begin) * wanted_bytes);
      const std::int64_t offset = offset_ + (first + begin) * stored_bytes_;
      if (as_stored) return file_.read(offset, target);
      std::vector<std::byte> block((end - begin) * std::max(stored_bytes_, wanted_bytes));
      file_.read(offset, std::span(block).first((end - begin) * stored_bytes_));
      hdf5::convert(type_, hdf5::library_type(type), end - begin, block.data());
      std::memcpy(target.data(), block.data(), target.size());
    });
  }

  void read_columns(ElementType type, std::int64_t first, std::int64_t count,
                    void* values) const override {
    const std::int64_t columns = column_major ? shape.front() : shape.back();
    const auto row_bytes = count * static_cast<std::int64_t>(hdf5::element_bytes(type));
    parallel_for(element_count(shape) / columns, 1, [&](std::int64_t row, std::int64_t) {
      read(type, row * columns + first, count, static_cast<std::byte*>(values) + row * row_bytes);
    });
  }

 private:
  SystemFile file_;
  std::int64_t offset_;
  hdf5::Handle type_;
  std::int64_t stored_bytes_;
  bool stored_exactly_;
};

}  // namespace

std::optional<hdf5::Handle> parse_dtype(const std::string& dtype) {
  const auto lock = hdf5::lock_library();
  const hdf5::Handle half = half_precision();
  struct Spelling {
    std::string_view code;
    std::string_view name;
    hid_t type;
  };
  const std::vector<Spelling> spellings{
      {"f2", "float16", half.id()},      {"f4", "float32", H5T_IEEE_F32LE},
      {"f8", "float64", H5T_IEEE_F64LE}, {"i1", "int8", H5T_STD_I8LE},
      {"i2", "int16", H5T_STD_I16LE},    {"i4", "int32", H5T_STD_I32LE},
      {"i8", "int64", H5T_STD_I64LE},    {"u1", "uint8", H5T_STD_U8LE},
      {"u2", "uint16", H5T_STD_U16LE},   {"u4", "uint32", H5T_STD_U32LE},
      {"u8", "uint64", H5T_STD_U64LE},   {"b1", "bool", H5T_STD_U8LE}};
  const std::string word = dtype.substr(dtype.find_first_of("<>=|") == 0 ? 1 : 0);
  for (const Spelling& spelling : spellings) {
    if (word != spelling.code && word != spelling.name) continue;
    hdf5::Handle type = hdf5::open(H5Tcopy, spelling.type);
    if (dtype.starts_with('>')) call(H5Tset_order, type.id(), H5T_ORDER_BE);
    return type;
  }
  return std::nullopt;
}

ElementType exact_type_for(const hdf5::Handle& type) {
  const std::size_t bytes = call(H5Tget_size, type.id());
  if (call(H5Tget_class, type.id()) == H5T_FLOAT) {
    return bytes <= 4 ? ElementType::float32 : ElementType::float64;
  }
  if (bytes > 2) return ElementType::float64;
  return call(H5Tget_sign, type.id()) == H5T_SGN_NONE ? ElementType::uint16 : ElementType::float32;
}

std::unique_ptr<ArrayFormat> open_packed(const Path& path, std::int64_t offset, hdf5::Handle type,
                                         Shape shape) {
  return std::make_unique<PackedArray>(path, offset, std::move(type), std::move(shape));
}

std::unique_ptr<ArrayFormat> open_raw(const Path& path, const Setting& input) {
  Shape shape;
  for (const Setting& length : input["shape"].items()) shape.push_back(length.integer(1));
  auto type = parse_dtype(input["dtype"].otherwise("<f4").text());
  if (!type)
    input["dtype"].refuse("must be a NumPy number type, such as \"<f4\", \">f4\" or \"<i2\"");
  auto format = open_packed(path, 0, std::move(*type), std::move(shape));
  format->raw = true;
  return format;
}

}  // namespace kiln
