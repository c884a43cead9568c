#include "host/io/array.hpp"

#include <array>

#include "host/core/error.hpp"
#include "host/core/machine.hpp"
#include "host/core/text.hpp"
#include "host/io/array_format.hpp"

namespace kiln {
namespace {

std::unique_ptr<ArrayFormat> open_format(const Setting& input) {
  const Path path = file_setting(input).input_file();
  if (is_npy(path)) return open_npy(path);
  if (is_hdf5(path)) {
    const bool named = input.is_table() && input["dataset"].given();
    const std::string dataset = named ? input["dataset"].text() : "";
    try {
      return open_hdf5(path, dataset);
    } catch (const InputError& error) {
      (named ? input["dataset"] : input).refuse("{}", error.what());
    }
  }
  if (input.is_table() && input["shape"].given()) return open_raw(path, input);
  refuse_foreign_format(input, path);
  input.refuse(
      "{} is not a whole HDF5, netCDF-4, MATLAB v7.3 or .npy file. If it is raw binary, write "
      "{{ file = ..., shape = [...], dtype = \"<f4\", axes = ... }}",
      path.string());
}

}  // namespace

Setting file_setting(const Setting& input) { return input.is_table() ? input["file"] : input; }

bool describes_itself(const Path& path) { return is_npy(path) || is_hdf5(path); }

void refuse_foreign_format(const Setting& input, const Path& path) {
  using Known = std::pair<std::string_view, std::string_view>;
  constexpr std::string_view netcdf = "a netCDF-3 file. Convert it with `nccopy -k nc4`";
  constexpr std::array formats{
      Known{"CDF\1", netcdf},
      Known{"CDF\2", netcdf},
      Known{"CDF\5", netcdf},
      Known{"PK\3\4",
            "a zip archive, as .npz and .xlsx files are. Save an array by itself with numpy.save, "
            "and a sheet as CSV"},
      Known{"MATLAB 5", "a MATLAB file of version 7 or older. Save it with -v7.3"},
      Known{"\x1f\x8b\x08", "compressed. Unpack it with gunzip"}};
  const SystemFile file(path, SystemFile::Mode::read);
  std::string start(std::min<std::int64_t>(file.size(), 8), '\0');
  file.read(0, std::as_writable_bytes(std::span(start)));
  for (const auto& [signature, advice] : formats) {
    if (start.starts_with(signature)) input.refuse("{} is {}", path.string(), advice);
  }
}

ArrayInput::ArrayInput(const Setting& input) : format_(open_format(input)) {
  constexpr double most_values = 1e18;
  if (unchecked_count(shape()) > most_values) {
    input.refuse("the array's shape, {}, is too large to be true", format_shape(shape()));
  }
  if (unchecked_count(shape()) == 0) input.refuse("the array is empty: {}", format_shape(shape()));
}

ArrayInput::~ArrayInput() = default;

std::vector<std::string> ArrayInput::keys(std::vector<std::string> own) {
  own.insert(own.begin(), {"file", "dataset", "shape", "dtype"});
  return own;
}

const Shape& ArrayInput::shape() const { return format_->shape; }

Shape ArrayInput::strides() const {
  Shape strides(shape().size());
  std::int64_t stride = 1;
  for (std::size_t i = 0; i < strides.size(); ++i) {
    const std::size_t axis = format_->column_major ? i : strides.size() - 1 - i;
    strides[axis] = stride;
    stride *= shape()[axis];
  }
  return strides;
}

std::vector<ArrayAxis> ArrayInput::axes() const { return format_->axes(); }

std::string ArrayInput::units() const { return format_->units(); }

bool ArrayInput::is_raw() const { return format_->raw; }

template <class T>
LargeVector<T> ArrayInput::read() const {
  require_memory("host", unchecked_count(shape()) * sizeof(T), available_memory());
  LargeVector<T> values(element_count(shape()));
  format_->read(element_type<T>(), 0, std::ssize(values), values.data());
  return values;
}

template LargeVector<float> ArrayInput::read() const;
template LargeVector<double> ArrayInput::read() const;

}  // namespace kiln
