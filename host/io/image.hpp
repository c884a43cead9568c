#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "host/core/files.hpp"
#include "host/core/large_vector.hpp"

// Images from PNG, TIFF, PGM, HDF5 and .npy files, at their full depth.
namespace kiln {

/// The first of these types that holds a file's values exactly.
using Samples = std::variant<LargeVector<std::uint16_t>, LargeVector<float>, LargeVector<double>>;

/// Where an image lies on a map.
struct MapPlacement {
  /// In GDAL's order: the corner (x, y) is at (t[0] + t[1] x + t[2] y, t[3] + t[4] x + t[5] y).
  std::array<double, 6> transform{0, 1, 0, 0, 0, 1};
  std::string crs;  ///< "EPSG:32631", or else the file's own words for it.
};

/// One image of a file, as its header describes it.
struct ImagePage {
  std::int64_t width = 0;
  std::int64_t height = 0;
  int channels = 1;      ///< With alpha, and with a palette looked up.
  int sample_bytes = 2;  ///< In Samples.
  bool colour = false;   ///< The first three channels are red, green and blue.
  bool alpha = false;    ///< The last channel is.
  /// A hyperstack has a page for each of its channels.
  int stack_channels = 1;
  int stack_channel = 0;
  std::optional<double> nodata;
  std::optional<MapPlacement> placement;
};

inline bool is_of_another_channel(const ImagePage& page, std::optional<int> channel) {
  return page.stack_channels > 1 && channel && *channel < page.stack_channels &&
         *channel != page.stack_channel;
}

/// One value for each pixel, row by row. Missing pixels are NaN, or equal `nodata`.
struct Image {
  std::int64_t width = 0;
  std::int64_t height = 0;
  Samples samples;
  std::optional<std::uint16_t> nodata;  ///< Only with 16-bit samples.
};

/// Holds no file open before its first page is read or after its last, and any threads may read at
/// once. Errors are InputErrors that name the file.
class ImageFile {
 public:
  /// Reads the headers, and tells the format by the first bytes. `dataset` is for HDF5 files that
  /// hold several.
  static std::unique_ptr<ImageFile> open(const Path& path, const std::string& dataset = "");
  virtual ~ImageFile() = default;

  const std::vector<ImagePage>& pages() const { return headers; }

  /// Refuses a channel that the page lacks, or no channel where there is no default.
  void check_channel(std::int64_t page, std::optional<int> channel) const;
  /// Colour gives its luminance, unless a channel is chosen. Pixels with an alpha of 0 are missing,
  /// and so are those equal to `nodata` or to the file's own such value.
  Image read(std::int64_t page, std::optional<int> channel = {},
             std::optional<double> nodata = {}) const;

 protected:
  explicit ImageFile(Path path) : location(std::move(path)) {}

  /// With a pixel's channels together.
  virtual Samples read_samples(std::int64_t page) const = 0;

  Path location;
  std::vector<ImagePage> headers;
};

}  // namespace kiln
