#include "host/wave/image.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include "cuda/maths/wave_fields.hpp"
#include "host/core/parallel.hpp"
#include "host/io/labelled.hpp"

namespace kiln::wave {
namespace {

/// Added to the illumination, as a share of its mean, so that noise in shadows is not blown up.
constexpr double water_level = 1e-3;

using Plane = std::vector<double>;

Box plane_box(const Shape& shape, std::int64_t z) { return {{z, 0, 0}, {1, shape[1], shape[2]}}; }

double mean_of(const hdf5::Dataset& volume) {
  const Shape shape = volume.shape();
  double sum = 0;
  for (std::int64_t z = 0; z < shape[0]; ++z) {
    const Plane plane = volume.read<double>(plane_box(shape, z));
    sum = std::accumulate(plane.begin(), plane.end(), sum);
  }
  return sum / unchecked_count(shape);
}

/// −∇², times the square of the smallest spacing. A node on a face takes its inner neighbour's term
/// along that axis, and an axis of under three nodes has none.
class Filter {
 public:
  explicit Filter(const hdf5::File& result)
      : volume_(result.dataset("/correlation")), shape_(volume_.shape()) {
    const PerAxis<const char*> names{"/x", "/y", "/z"};
    for (int axis = 0; axis < 3; ++axis) {
      const auto nodes = result.dataset(names[axis]).read<double>();
      if (nodes.size() >= 3) scales_[axis] = 1 / std::pow(nodes[1] - nodes[0], 2);
    }
    const double largest = std::ranges::max(scales_);
    for (double& scale : scales_) scale = largest > 0 ? scale / largest : 0;
  }

  /// The planes must be asked for in order.
  Plane operator()(std::int64_t z) {
    const std::int64_t first = first_of_three(z, shape_[0]);
    for (; next_ < std::min(first + 3, shape_[0]); ++next_) {
      if (planes_.size() == 3) planes_.pop_front();
      planes_.push_back(volume_.read<double>(plane_box(shape_, next_)));
    }
    const Plane& here = planes_[z - first];
    const std::int64_t width = shape_[2];
    Plane filtered(here.size());
    parallel_for(shape_[1], 16, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t y = begin; y < end; ++y) {
        for (std::int64_t x = 0; x < width; ++x) {
          filtered[y * width + x] =
              term(0, [&](int k) { return here[y * width + first_of_three(x, width) + k]; }) +
              term(1, [&](int k) { return here[(first_of_three(y, shape_[1]) + k) * width + x]; }) +
              term(2, [&](int k) { return planes_[k][y * width + x]; });
        }
      }
    });
    return filtered;
  }

 private:
  static std::int64_t first_of_three(std::int64_t node, std::int64_t nodes) {
    return std::max<std::int64_t>(std::min(node - 1, nodes - 3), 0);
  }

  template <class Line>
  double term(int axis, const Line& line) const {
    return scales_[axis] > 0 ? scales_[axis] * (2 * line(1) - line(0) - line(2)) : 0;
  }

  hdf5::Dataset volume_;
  Shape shape_;
  PerAxis<double> scales_{};
  std::deque<Plane> planes_;
  std::int64_t next_ = 0;
};

}  // namespace

ImageRecipe::ImageRecipe(const Setting& config)
    : filter(config["imaging"]["filter"].otherwise(true).flag()),
      compensate(config["imaging"]["compensate"].otherwise(true).flag()) {}

void ImageRecipe::develop(const hdf5::File& result) const {
  const hdf5::Dataset correlation = result.dataset("/correlation");
  const hdf5::Dataset illumination = result.dataset("/illumination");
  const hdf5::Dataset image =
      create_array(result, {"/image", ElementType::float64, {"/z", "/y", "/x"}});
  const Shape shape = image.shape();
  const double floor = water_level * mean_of(illumination);
  Filter filtered(result);
  for (std::int64_t z = 0; z < shape[0]; ++z) {
    const Box box = plane_box(shape, z);
    Plane plane = filter ? filtered(z) : correlation.read<double>(box);
    // No wave reaches a free surface, so the filter must not put anything there either.
    std::ranges::transform(plane, illumination.read<double>(box), plane.begin(),
                           [&](double value, double light) {
                             if (light == 0) return 0.0;
                             return compensate ? value / (light + floor) : value;
                           });
    image.write(box, plane.data());
  }
  // Shards round their sums differently, and so the image too.
  image.set("summed_over", correlation.text("summed_over"));
}

}  // namespace kiln::wave
