#include "host/run/job.hpp"

#include <algorithm>
#include <stdexcept>

namespace kiln {

Shape Plan::shape_of(const LabelledArray& array) const {
  Shape shape;
  for (const std::string& path : array.axes) {
    const auto axis = std::ranges::find(axes, path, &Axis::path);
    if (axis == axes.end()) throw std::logic_error(path + " is not an axis of the plan");
    shape.push_back(std::max<std::int64_t>(axis->length(), 0));
  }
  return shape;
}

double Plan::output_bytes() const {
  double bytes = item_array_bytes;
  for (const auto* kind : {&arrays, &totals}) {
    for (const LabelledArray& array : *kind) {
      bytes +=
          unchecked_count(shape_of(array)) * static_cast<double>(hdf5::element_bytes(array.type));
    }
  }
  return bytes;
}

bool keeps_array(const Setting& config, const std::string& name,
                 const std::vector<std::string>& all) {
  bool kept = false;
  for (const Setting& item : config["output"]["arrays"].otherwise(all).items()) {
    if (item.choice(all) == name) kept = true;
  }
  return kept;
}

std::uint64_t read_seed(const Setting& config) { return config["seed"].otherwise(0).integer(0); }

}  // namespace kiln
