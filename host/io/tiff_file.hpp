#pragma once

#include <tiffio.h>

#include <memory>
#include <optional>
#include <span>

#include "host/io/image.hpp"

namespace kiln {

/// A TIFF file, open at one of its directories, for one thread. Failures throw libtiff's reason.
class TiffFile {
 public:
  /// Zero is the first directory.
  explicit TiffFile(const Path& path, std::uint64_t directory_offset = 0);

  TIFF* get() const { return tiff_.get(); }
  [[noreturn]] static void throw_error();

  /// A tag with one value, or its default.
  template <class T>
  T tag(std::uint32_t number, T otherwise = 0) const {
    TIFFGetFieldDefaulted(get(), number, &otherwise);
    return otherwise;
  }

  /// GDAL's value for pixels without data.
  std::optional<double> nodata() const;
  /// From the GeoTIFF tags, if they give an affine transform.
  std::optional<MapPlacement> placement() const;

 private:
  /// A tag that libtiff does not know. Empty if it is absent or has another type.
  template <class T>
  std::span<const T> list(std::uint32_t number, TIFFDataType type) const;

  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

}  // namespace kiln
