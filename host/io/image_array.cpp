// Images in HDF5 and .npy files: [y, x], [page, y, x], or either with a last axis of channels.

#include <mutex>
#include <utility>

#include "host/core/error.hpp"
#include "host/core/parallel.hpp"
#include "host/core/text.hpp"
#include "host/io/array_format.hpp"
#include "host/io/image_format.hpp"

namespace kiln {
namespace {

/// Rather than in the columns of very narrow images.
bool ends_in_channels(const Shape& shape) {
  if (shape.size() < 3) return false;
  const std::int64_t last = shape.back();
  if (last == 1 || last == 3 || last == 4) return true;
  return last > 0 && last <= 16 && shape.end()[-2] >= 8 * last;
}

class ArrayImages final : public ImageFile {
 public:
  ArrayImages(const Path& path, std::string dataset)
      : ImageFile(path), dataset_(std::move(dataset)) {
    const auto array = open_array();
    Shape shape = array->shape;
    ImagePage page{.sample_bytes = static_cast<int>(hdf5::element_bytes(array->exact_type))};
    if (ends_in_channels(shape)) {
      page.channels = static_cast<int>(shape.back());
      // Nothing says whether a fourth channel is alpha or another dye.
      page.colour = page.channels == 3;
      shape.pop_back();
    }
    if (shape.size() == 2) shape.insert(shape.begin(), 1);
    if (shape.size() != 3 || unchecked_count(shape) == 0 || shape[0] > most_pages) {
      fail(
          "its shape is ({}), but images are [y, x] or [image, y, x], with any channels last and "
          "up to {} images",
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

  /// A stack stays open from the first page that is read to the last, since opening it waits for
  /// the HDF5 library, which the result's writer needs too.
  std::shared_ptr<const ArrayFormat> array_for_a_page() const {
    const std::scoped_lock lock(mutex_);
    if (!open_) open_ = open_array();
    return ++pages_read_ % headers.size() == 0 ? std::exchange(open_, nullptr) : open_;
  }

  static Samples read_values(const ArrayFormat& array, std::int64_t first, std::int64_t count) {
    Samples samples = make_samples(array.exact_type, count);
    array.read(array.exact_type, first, count, data_of(samples));
    return samples;
  }

  Samples read_samples(std::int64_t page) const override {
    const auto array = array_for_a_page();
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
  mutable std::shared_ptr<const ArrayFormat> open_;
  mutable std::size_t pages_read_ = 0;
  mutable std::optional<Samples> whole_;
};

}  // namespace

std::unique_ptr<ImageFile> open_array_images(const Path& path, const std::string& dataset) {
  return std::make_unique<ArrayImages>(path, dataset);
}

}  // namespace kiln
