#include "host/snake/wild_pixels.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "host/core/parallel.hpp"

namespace kiln::snake {
namespace {

/// In ranges of the bulk: how far a wild pixel is from it, and from all but one of its neighbours.
constexpr double beyond_bulk = 2;
constexpr double beyond_neighbours = 3;

template <class Sample>
KILN_VECTORISED bool any_outside(const Sample* values, std::int64_t count, Sample low,
                                 Sample high) {
  int outside = 0;
  for (std::int64_t i = 0; i < count; ++i) outside |= (values[i] < low) | (values[i] > high);
  return outside != 0;
}

template <class Sample>
class Finder {
 public:
  Finder(const Image& image, const LargeVector<Sample>& samples, double lowest)
      : image_(image), samples_(samples), lowest_(lowest) {}

  std::vector<WildPixel> find() {
    if (!measure_bulk()) return {};
    const std::int64_t rows = std::max<std::int64_t>((1 << 20) / image_.width, 1);
    std::vector<std::vector<WildPixel>> strips((image_.height + rows - 1) / rows);
    parallel_for(image_.height, rows, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t y = begin; y < end; ++y) search_row(y, strips[begin / rows]);
    });
    std::vector<WildPixel> all;
    for (const auto& strip : strips) all.insert(all.end(), strip.begin(), strip.end());
    return all;
  }

 private:
  bool usable(Sample value) const {
    return std::isfinite(value) && value >= lowest_ && image_.nodata != value;
  }

  /// The bulk is the middle 98% of pixels spread over the image. It may be too small or too flat
  /// to judge by: among zeros, lone photons are the signal.
  bool measure_bulk() {
    constexpr std::int64_t tried = 1024;
    constexpr std::int64_t prime = 2'654'435'761;
    std::vector<Sample> some;
    for (std::int64_t i = 0; i < std::min(tried, std::ssize(samples_)); ++i) {
      const Sample value = samples_[i * prime % std::ssize(samples_)];
      if (usable(value)) some.push_back(value);
    }
    const std::int64_t tail = std::ssize(some) / 100;
    if (tail == 0) return false;
    std::ranges::nth_element(some, some.begin() + tail);
    const double low = some[tail];
    std::ranges::nth_element(some, some.end() - 1 - tail);
    const double high = some.end()[-1 - tail];
    range_ = high - low;
    low_ = low - beyond_bulk * range_;
    high_ = high + beyond_bulk * range_;
    return range_ > 0;
  }

  void search_row(std::int64_t y, std::vector<WildPixel>& found) const {
    using Limits = std::numeric_limits<Sample>;
    const auto as_sample = [](double value) {
      return static_cast<Sample>(std::clamp<double>(value, Limits::lowest(), Limits::max()));
    };
    const Sample* row = &samples_[y * image_.width];
    if (!any_outside(row, image_.width, as_sample(low_), as_sample(high_))) return;
    for (std::int64_t x = 0; x < image_.width; ++x) {
      if ((row[x] < low_ || row[x] > high_) && usable(row[x])) judge(x, y, found);
    }
  }

  void judge(std::int64_t x, std::int64_t y, std::vector<WildPixel>& found) const {
    std::array<double, 8> around{};
    int count = 0;
    const std::int64_t index = y * image_.width + x;
    for (auto v = std::max<std::int64_t>(y - 1, 0); v < std::min(y + 2, image_.height); ++v) {
      for (auto u = std::max<std::int64_t>(x - 1, 0); u < std::min(x + 2, image_.width); ++u) {
        const std::int64_t other = v * image_.width + u;
        if (other != index && usable(samples_[other])) around[count++] = samples_[other];
      }
    }
    const double value = samples_[index];
    const auto near = std::count_if(around.begin(), around.begin() + count, [&](double other) {
      return (value > high_ ? value - other : other - value) <= beyond_neighbours * range_;
    });
    if (count < 3 || near > 1) return;
    std::nth_element(around.begin(), around.begin() + count / 2, around.begin() + count);
    found.push_back({index, value, around[count / 2]});
  }

  const Image& image_;
  const LargeVector<Sample>& samples_;
  double lowest_;
  double range_ = 0;
  double low_ = 0;
  double high_ = 0;
};

}  // namespace

std::vector<WildPixel> find_wild_pixels(const Image& image, double lowest) {
  return std::visit([&](const auto& samples) { return Finder(image, samples, lowest).find(); },
                    image.samples);
}

}  // namespace kiln::snake
