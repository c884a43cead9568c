#include "host/io/tiff_file.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <map>

#include "host/core/error.hpp"
#include "host/core/text.hpp"

namespace kiln {
namespace {

// Tags and keys of the OGC GeoTIFF standard, and GDAL's tag.
constexpr std::uint32_t pixel_scale_tag = 33550;
constexpr std::uint32_t tie_point_tag = 33922;
constexpr std::uint32_t transformation_tag = 34264;
constexpr std::uint32_t key_directory_tag = 34735;
constexpr std::uint32_t ascii_parameters_tag = 34737;
constexpr std::uint32_t nodata_tag = 42113;
constexpr int model_type_key = 1024;
constexpr int raster_type_key = 1025;
constexpr int geographic_crs_key = 2048;
constexpr int projected_crs_key = 3072;
constexpr int projected_model = 1;
constexpr int pixel_is_point = 2;
constexpr int user_defined = 32767;

thread_local std::array<char, 256> last_error;

void keep_error(const char* /*module*/, const char* format, va_list arguments) {
  (void)std::vsnprintf(last_error.data(), last_error.size(), format, arguments);
}

}  // namespace

TiffFile::TiffFile(const Path& path, std::uint64_t directory_offset) {
  [[maybe_unused]] static const auto old_errors = TIFFSetErrorHandler(keep_error);
  [[maybe_unused]] static const auto old_warnings = TIFFSetWarningHandler(nullptr);
  // m: no memory map. O: strip offsets are loaded as they are needed.
  tiff_.reset(TIFFOpen(path.c_str(), "rmO"));
  if (!tiff_) throw_error();
  if (directory_offset != 0 && directory_offset != TIFFCurrentDirOffset(get()) &&
      TIFFSetSubDirectory(get(), directory_offset) == 0) {
    throw_error();
  }
}

void TiffFile::throw_error() { fail("TIFF: {}", last_error.data()); }

template <class T>
std::span<const T> TiffFile::list(std::uint32_t number, TIFFDataType type) const {
  const TIFFField* field = TIFFFindField(get(), number, type);
  const T* values = nullptr;
  if (field == nullptr) return {};
  if (TIFFFieldPassCount(field) == 0) {
    if (type != TIFF_ASCII || TIFFGetField(get(), number, &values) == 0) return {};
    return {values, std::strlen(reinterpret_cast<const char*>(values))};
  }
  std::uint32_t long_count = 0;
  std::uint16_t short_count = 0;
  if (TIFFFieldReadCount(field) == TIFF_VARIABLE2) {
    TIFFGetField(get(), number, &long_count, &values);
  } else {
    TIFFGetField(get(), number, &short_count, &values);
  }
  return {values, long_count + short_count};
}

std::optional<double> TiffFile::nodata() const {
  const auto letters = list<char>(nodata_tag, TIFF_ASCII);
  const std::string_view text = trim({letters.data(), letters.size()});
  double value = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) return {};
  return value;
}

std::optional<MapPlacement> TiffFile::placement() const {
  const auto matrix = list<double>(transformation_tag, TIFF_DOUBLE);
  const auto scale = list<double>(pixel_scale_tag, TIFF_DOUBLE);
  const auto tie = list<double>(tie_point_tag, TIFF_DOUBLE);
  MapPlacement placement;
  auto& t = placement.transform;
  if (matrix.size() == 16) {
    t = {matrix[3], matrix[0], matrix[1], matrix[7], matrix[4], matrix[5]};
  } else if (scale.size() >= 2 && tie.size() >= 6) {
    t = {tie[3] - tie[0] * scale[0], scale[0], 0, tie[4] + tie[1] * scale[1], 0, -scale[1]};
  } else {
    return std::nullopt;
  }

  // After a header, each entry is a key, the tag that holds its value, a count, and the value.
  const auto entries = list<std::uint16_t>(key_directory_tag, TIFF_SHORT);
  std::map<int, int> keys;
  for (std::size_t i = 4; i + 3 < entries.size(); i += 4) {
    if (entries[i + 1] == 0) keys[entries[i]] = entries[i + 3];
  }
  if (keys[raster_type_key] == pixel_is_point) {
    t[0] -= (t[1] + t[2]) / 2;
    t[3] -= (t[4] + t[5]) / 2;
  }
  const bool projected = keys[model_type_key] == projected_model || keys[projected_crs_key] != 0;
  const int code = keys[projected ? projected_crs_key : geographic_crs_key];
  if (code > 0 && code < user_defined) {
    placement.crs = fmt::format("EPSG:{}", code);
  } else {
    const auto words = list<char>(ascii_parameters_tag, TIFF_ASCII);
    placement.crs = "user-defined: " + std::string(words.begin(), std::ranges::find(words, '\0'));
  }
  return placement;
}

}  // namespace kiln
