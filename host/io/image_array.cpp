// Images in HDF5 and .npy files: [y, x], [page, y, x], or either with a last axis of 3 or 4
// colours.

#include <mutex>

#include "host/core/error.hpp"
#include "host/core/parallel.hpp"
#include "host/core/text.hpp"
#include "host/io/array_format.hpp"
#include "host/io/image_format.hpp"

namespace kiln {
namespace {

class ArrayImages final : public ImageFile {
 public:
  ArrayImages(const Path& path, std::string dataset)
      : ImageFile(path), dataset_(std::move(dataset)) {
    const auto array = open_array();
    Shape shape = array->shape;
    ImagePage page{.sample_bytes = static_cast<int>(hdf5::element_bytes(array->exact_type))};
    if (shape.size() >= 3 && (shape.back() == 1 || shape.back() == 3 || shape.back() == 4)) {
      page.channels = static_cast<int>(shape.back());
      page.colour = page.channels > 1;
      page.alpha = page.channels == 4;
      shape.pop_back();
    }
    if (shape.size() == 2) shape.insert(shape.begin(), 1);
    if (shape.size() != 3 || unchecked_count(shape) == 0 || shape[0] > most_pages) {
      fail("its shape is ({}), but images are [y, x] or [image, y, x], with up to {} images",
           format_shape(array->shape), most_pages);
    }
    page.height = shape[1];
    page.width = shape[2];
    headers.assign(shape[0], page);
  }

 private:
  static constexpr std::int64_t most_pages = 10'000'000;

  std::unique_ptr<ArrayFormat> open_array() const {
    return is_npy(location) ? open_npy(location) : open_hdf5(location, dataset_);
  }

  static Samples read_values(const ArrayFormat& array, std::int64_t first, std::int64_t count) {
    Samples samples = make_samples(array.exact_type, count);
    array.read(array.exact_type, first, count, data_of(samples));
    return samples;
  }

  Samples read_samples(std::int64_t page) const override {
    const auto array = open_array();
    const std::int64_t all = element_count(array->shape);
    const std::int64_t count = all / std::ssize(headers);
    if (!array->column_major) return read_values(*array, page * count, count);
    if (headers.size() == 1) return gather_page(read_values(*array, 0, all), 0);
    // Each page is spread over the whole file, which is therefore read once and kept.
    const std::scoped_lock lock(mutex_);
    if (!whole_) whole_ = read_values(*array, 0, all);
    return gather_page(*whole_, page);
  }

  Samples gather_page(const Samples& column_major, std::int64_t page) const {
    const ImagePage& layout = headers[page];
    const std::int64_t row = layout.width * layout.channels;
    const auto gather = [&]<class T>(const LargeVector<T>& values) -> Samples {
      LargeVector<T> samples(layout.height * row);
      parallel_for(layout.height, 64, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t i = 0; i < row; ++i) {
          const std::int64_t column = i % layout.channels * layout.width + i / layout.channels;
          for (std::int64_t y = begin; y < end; ++y) {
            samples[y * row + i] = values[(column * layout.height + y) * headers.size() + page];
          }
        }
      });
      return samples;
    };
    return std::visit(gather, column_major);
  }

  std::string dataset_;
  mutable std::mutex mutex_;
  mutable std::optional<Samples> whole_;
};

}  // namespace

std::unique_ptr<ImageFile> open_array_images(const Path& path, const std::string& dataset) {
  return std::make_unique<ArrayImages>(path, dataset);
}

}  // namespace kiln
