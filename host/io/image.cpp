#include "host/io/image.hpp"

#include <cmath>
#include <limits>

#include "host/core/error.hpp"
#include "host/core/parallel.hpp"
#include "host/io/array_format.hpp"
#include "host/io/image_format.hpp"

namespace kiln {
namespace {

constexpr std::int64_t grain = 1 << 20;

template <class Action>
auto naming_file(const Path& path, const Action& action) {
  try {
    return action();
  } catch (const InputError&) {
    throw;
  } catch (const std::runtime_error& error) {
    refuse("cannot read {}: {}", path.string(), error.what());
  }
}

std::unique_ptr<ImageFile> open_format(const Path& path, const std::string& dataset) {
  const SystemFile file(path, SystemFile::Mode::read);
  std::string start(std::min<std::int64_t>(file.size(), 4), '\0');
  file.read(0, std::as_writable_bytes(std::span(start)));
  if (start == "\x89PNG") return open_png(path);
  if (start.starts_with("II") || start.starts_with("MM")) return open_tiff(path);
  if (start.starts_with("P2") || start.starts_with("P5")) return open_pgm(path);
  if (is_npy(path) || is_hdf5(path)) return open_array_images(path, dataset);
  if (start.starts_with("\xff\xd8\xff"))
    fail("it is a JPEG; use the original, or convert it to PNG");
  fail("it is {}", start.empty() ? "empty" : "not a PNG, TIFF, PGM, HDF5 or .npy file");
}

/// The two values that may stand for no data, as a sample would hold them. NaN equals nothing.
template <class Real>
struct NoData {
  NoData(std::optional<double> a, std::optional<double> b)
      : first(static_cast<Real>(a.value_or(NAN))), second(static_cast<Real>(b.value_or(NAN))) {}
  bool operator()(Real value) const { return value == first || value == second; }

  Real first;
  Real second;
};

/// `grey` may be `samples`, where there is one channel.
template <class Sample, class Real>
void pick_values(const Sample* samples, const ImagePage& page, std::optional<int> channel,
                 std::optional<double> nodata, Real* grey) {
  const NoData<Real> is_nodata(nodata, page.nodata);
  const bool luminance = page.colour && !channel;
  parallel_for(page.width * page.height, grain, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) {
      const Sample* pixel = samples + i * page.channels;
      Real value = pixel[channel.value_or(0)];
      bool missing = is_nodata(value);
      if (luminance) {
        // Rec. 709, in a form that gives a grey pixel its own value exactly.
        const double green = pixel[1];
        value =
            static_cast<Real>(green + 0.2126 * (pixel[0] - green) + 0.0722 * (pixel[2] - green));
        missing = missing && is_nodata(pixel[1]) && is_nodata(pixel[2]);
      }
      missing = missing || (page.alpha && pixel[page.channels - 1] == 0);
      grey[i] = missing ? std::numeric_limits<Real>::quiet_NaN() : value;
    }
  });
}

}  // namespace

Samples make_samples(ElementType type, std::int64_t count) {
  if (type == ElementType::uint16) return LargeVector<std::uint16_t>(count);
  if (type == ElementType::float32) return LargeVector<float>(count);
  return LargeVector<double>(count);
}

std::unique_ptr<ImageFile> ImageFile::open(const Path& path, const std::string& dataset) {
  return naming_file(path, [&] { return open_format(path, dataset); });
}

void ImageFile::check_channel(std::int64_t page, std::optional<int> channel) const {
  const ImagePage& layout = headers.at(page);
  const int bands = layout.channels - (layout.alpha ? 1 : 0);
  const int channels = layout.channels * layout.stack_channels;
  if (channel ? *channel < channels : layout.colour || bands == 1) return;
  if (channels == 1)
    refuse("{} has 1 channel, so channel must be 0 or left out", location.string());
  refuse("{} has {} channels: set channel to a number from 0 to {}", location.string(), channels,
         channels - 1);
}

Image ImageFile::read(std::int64_t page, std::optional<int> channel,
                      std::optional<double> nodata) const {
  check_channel(page, channel);
  const ImagePage& layout = headers[page];
  if (layout.stack_channels > 1) channel.reset();
  Image image{layout.width, layout.height,
              naming_file(location, [&] { return read_samples(page); })};
  const auto any_nodata = nodata ? nodata : layout.nodata;
  if (layout.channels == 1 && !any_nodata) return image;

  const auto pick = [&]<class Sample>(LargeVector<Sample>& samples) -> Samples {
    if constexpr (std::is_floating_point_v<Sample>) {
      if (layout.channels == 1) {
        pick_values(samples.data(), layout, channel, nodata, samples.data());
        return std::move(samples);
      }
    } else if (layout.channels == 1 && layout.nodata.value_or(*any_nodata) == *any_nodata) {
      // One such value needs no pass over the pixels.
      if (*any_nodata == std::clamp(std::round(*any_nodata), 0.0, 65535.0)) {
        image.nodata = static_cast<std::uint16_t>(*any_nodata);
      }
      return std::move(samples);
    }
    LargeVector<std::common_type_t<Sample, float>> grey(layout.width * layout.height);
    pick_values(samples.data(), layout, channel, nodata, grey.data());
    return grey;
  };
  image.samples = std::visit(pick, image.samples);
  return image;
}

}  // namespace kiln
