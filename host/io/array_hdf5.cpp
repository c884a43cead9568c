// Arrays in HDF5 files, which netCDF-4 and MATLAB v7.3 files are too.

#include <cmath>
#include <limits>
#include <utility>

#include "host/core/error.hpp"
#include "host/core/text.hpp"
#include "host/io/array_format.hpp"
#include "host/io/labelled.hpp"

namespace kiln {
namespace {

/// The numeric datasets that are not axes, scalars or MATLAB's own records.
std::vector<std::string> candidates(const hdf5::File& file) {
  auto paths = file.datasets();
  std::erase_if(paths, [&](const std::string& path) {
    const hdf5::Dataset dataset = file.dataset(path);
    return path.starts_with("/#") || !dataset.is_numeric() || dataset.shape().empty() ||
           is_axis(dataset);
  });
  return paths;
}

hdf5::Dataset choose_dataset(const hdf5::File& file, const std::string& path) {
  if (!path.empty()) {
    if (file.contains(path)) return file.dataset(path);
    fail("the file has no such dataset. It has: {}", join(candidates(file), ", "));
  }
  const auto paths = candidates(file);
  if (paths.empty()) fail("the file holds no array of numbers");
  if (paths.size() > 1) {
    fail("the file has several arrays, so choose one with dataset = ...: {}", join(paths, ", "));
  }
  return file.dataset(paths[0]);
}

std::string text_attribute(const hdf5::Object& object, const std::string& name) {
  return object.has(name) && object.is_text(name) ? object.text(name) : "";
}

class Hdf5Array final : public ArrayFormat {
 public:
  Hdf5Array(const Path& path, const std::string& dataset)
      : path_(path), file_(hdf5::File::open(path)), dataset_(choose_dataset(file_, dataset)) {
    if (!dataset_.is_numeric()) fail("the dataset does not hold real numbers");
    shape = dataset_.shape();
    exact_type = exact_type_for(dataset_.type());
    if (dataset_.has("_FillValue")) exact_type = std::max(exact_type, ElementType::float32);
    if (dataset_.has("scale_factor") || dataset_.has("add_offset")) {
      exact_type = ElementType::float64;
    }
  }

  std::vector<ArrayAxis> axes() const override {
    return reading([&] {
      std::vector<ArrayAxis> axes;
      for (const std::string& path : axes_of(dataset_)) {
        ArrayAxis& axis = axes.emplace_back(ArrayAxis{Path(path).filename().string()});
        if (path.empty()) continue;
        const hdf5::Dataset scale = file_.dataset(path);
        axis.units = text_attribute(scale, "units");
        axis.positive = lower_case(text_attribute(scale, "positive"));
        const bool bare = text_attribute(scale, "NAME").starts_with("This is a netCDF dimension");
        if (!bare && scale.is_numeric() && scale.shape() == Shape{shape[axes.size() - 1]}) {
          axis.coordinates = scale.read<double>();
        }
      }
      return axes;
    });
  }

  std::vector<std::string> axis_names() const override {
    auto names = reading([&] { return axes_of(dataset_); });
    for (std::string& name : names) name = Path(name).filename().string();
    return names;
  }

  std::string units() const override {
    return reading([&] { return text_attribute(dataset_, "units"); });
  }

  void read(ElementType type, std::int64_t first, std::int64_t count, void* values) const override {
    Box box = Box::whole(shape);
    if (count < element_count(shape)) {
      const std::int64_t slice = element_count(shape) / shape[0];
      box.start[0] = first / slice;
      box.count[0] = count / slice;
    }
    read_box(type, box, values);
  }

  void read_columns(ElementType type, std::int64_t first, std::int64_t count,
                    void* values) const override {
    Box box = Box::whole(shape);
    box.start.back() = first;
    box.count.back() = count;
    read_box(type, box, values);
  }

 private:
  void read_box(ElementType type, const Box& box, void* values) const {
    const std::int64_t count = element_count(box.count);
    reading([&] {
      dataset_.read(box, hdf5::library_type(type), values);
      if (type == ElementType::float32)
        unpack(dataset_, std::span(static_cast<float*>(values), count));
      if (type == ElementType::float64)
        unpack(dataset_, std::span(static_cast<double*>(values), count));
    });
  }

  /// What the library cannot read is bad input.
  template <class Read>
  std::invoke_result_t<Read> reading(const Read& read) const {
    try {
      return read();
    } catch (const std::runtime_error& error) {
      refuse("cannot read {}: {}", path_.string(), error.what());
    }
  }

  Path path_;
  hdf5::File file_;
  hdf5::Dataset dataset_;
};

}  // namespace

bool is_hdf5(const Path& path) {
  const auto lock = hdf5::lock_library();
  return H5Fis_hdf5(path.c_str()) > 0;
}

std::unique_ptr<ArrayFormat> open_hdf5(const Path& path, const std::string& dataset) {
  try {
    return std::make_unique<Hdf5Array>(path, dataset);
  } catch (const InputError&) {
    throw;
  } catch (const std::runtime_error& error) {
    refuse("cannot read {}: {}", path.string(), error.what());
  }
}

}  // namespace kiln
