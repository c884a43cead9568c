#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>

#include "host/core/error.hpp"
#include "host/core/parallel.hpp"
#include "host/io/array_format.hpp"
#include "host/io/image_format.hpp"
#include "host/io/tiff_file.hpp"

namespace kiln {
namespace {

/// How a directory stores its samples. Strips are taken as tiles of the image's width.
struct Layout {
  explicit Layout(const TiffFile& file)
      : width(file.tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH)),
        height(file.tag<std::uint32_t>(TIFFTAG_IMAGELENGTH)),
        tiled(TIFFIsTiled(file.get()) != 0),
        tile_width(tiled ? file.tag<std::uint32_t>(TIFFTAG_TILEWIDTH) : width),
        tile_height(
            tiled ? file.tag<std::uint32_t>(TIFFTAG_TILELENGTH)
                  : std::min<std::int64_t>(file.tag<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), height)),
        channels(file.tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL)),
        planes(file.tag<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? channels
                                                                                      : 1),
        bits(file.tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE)),
        photometric(file.tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)) {
    const int format = file.tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
    if (format > SAMPLEFORMAT_VOID) fail("its samples are complex; save their squared modulus");
    const char kind = format == SAMPLEFORMAT_IEEEFP ? 'f' : format == SAMPLEFORMAT_INT ? 'i' : 'u';
    if (kind != 'u' || bits > 16) {
      dtype = fmt::format("{}{}", kind, bits / 8);
      stored = parse_dtype(dtype);
      if (!stored || bits % 8 != 0) fail("its {}-bit samples are not supported", bits);
      type = exact_type_for(*stored);
    }
    if (photometric == PHOTOMETRIC_YCBCR &&
        file.tag<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG) {
      TIFFSetField(file.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
      photometric = PHOTOMETRIC_RGB;
    }
    const bool is_palette = photometric == PHOTOMETRIC_PALETTE;
    if (photometric > PHOTOMETRIC_MASK || (is_palette && (!dtype.empty() || channels > 1)) ||
        (photometric == PHOTOMETRIC_RGB && channels < 3)) {
      fail("its colours (photometric {}) are not grey, RGB or a palette", photometric);
    }
    if (tile_width == 0 || tile_height == 0 || bits == 0) fail("the TIFF has no pixels");
    constexpr std::int64_t most_overhang = 4096;
    if (tiled && (tile_width > width + most_overhang || tile_height > height + most_overhang))
      fail("it is damaged: its tiles of {} x {} are far larger than the image", tile_width,
           tile_height);
  }

  std::int64_t across() const { return (width + tile_width - 1) / tile_width; }
  std::int64_t per_plane() const { return across() * ((height + tile_height - 1) / tile_height); }

  std::int64_t width;
  std::int64_t height;
  bool tiled;
  std::int64_t tile_width;
  std::int64_t tile_height;
  int channels;
  int planes;
  int bits;
  int photometric;
  std::string dtype;                   ///< Empty for unsigned samples of up to 16 bits.
  std::optional<hdf5::Handle> stored;  ///< Of `dtype`.
  ElementType type = ElementType::uint16;
};

/// Samples of other than 8 or 16 bits are packed with the high bit first.
void unpack_bits(const unsigned char* bytes, int bits, std::int64_t count, std::uint16_t* samples) {
  std::uint32_t held = 0;
  for (int held_bits = 0; count > 0; --count) {
    for (; held_bits < bits; held_bits += 8) held = held << 8 | *bytes++;
    held_bits -= bits;
    *samples++ = held >> held_bits & ((1U << bits) - 1);
  }
}

template <class T>
class TileReader {
 public:
  TileReader(const Path& path, std::uint64_t directory)
      : file_(path, directory),
        layout_(file_),
        row_samples_(layout_.tile_width * layout_.channels / layout_.planes),
        row_bytes_((row_samples_ * layout_.bits + 7) / 8),
        values_(row_samples_ * layout_.tile_height) {}

  void read(std::int64_t tile, T* samples) {
    const Layout& l = layout_;
    const std::int64_t x0 = tile % l.per_plane() % l.across() * l.tile_width;
    const std::int64_t y0 = tile % l.per_plane() / l.across() * l.tile_height;
    const std::int64_t rows = std::min(l.tile_height, l.height - y0);
    T* corner = samples + (y0 * l.width + x0) * l.channels + tile / l.per_plane();
    if (!l.tiled && l.planes == 1) return decode(tile, rows, corner);
    decode(tile, l.tiled ? l.tile_height : rows, values_.data());
    const std::int64_t count = std::min(l.tile_width, l.width - x0) * l.channels / l.planes;
    for (std::int64_t y = 0; y < rows; ++y) {
      T* row = corner + y * l.width * l.channels;
      for (std::int64_t i = 0; i < count; ++i) row[i * l.planes] = values_[y * row_samples_ + i];
    }
  }

 private:
  void decode(std::int64_t tile, std::int64_t rows, T* values) {
    const std::int64_t count = rows * row_samples_;
    // GDAL leaves out tiles that hold no data.
    int failed = 0;
    if (TIFFGetStrileByteCountWithErr(file_.get(), tile, &failed) == 0 && failed == 0) {
      std::fill_n(values, count, static_cast<T>(file_.nodata().value_or(0)));
      return;
    }
    const bool packed = layout_.dtype.empty() && layout_.bits != 16;
    if (packed) bytes_.resize(rows * row_bytes_);
    const auto read_encoded = layout_.tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
    void* target = packed ? bytes_.data() : static_cast<void*>(values);
    if (read_encoded(file_.get(), tile, target, rows * row_bytes_) < 0) TiffFile::throw_error();
    if constexpr (std::is_floating_point_v<T>) {
      if (!layout_.stored || layout_.dtype == "f4" || layout_.dtype == "f8") return;
      hdf5::convert(*layout_.stored, hdf5::library_type(layout_.type), count, values);
    } else if (layout_.bits == 8) {
      widen_samples(bytes_.data(), 1, count, values);
    } else if (packed) {
      for (std::int64_t y = 0; y < rows; ++y) {
        unpack_bits(&bytes_[y * row_bytes_], layout_.bits, row_samples_, values + y * row_samples_);
      }
    }
  }

  TiffFile file_;
  Layout layout_;
  std::int64_t row_samples_;
  std::int64_t row_bytes_;
  LargeVector<T> values_;
  LargeVector<unsigned char> bytes_;
};

Samples look_up_palette(const TiffFile& file, const LargeVector<std::uint16_t>& indices) {
  std::array<const std::uint16_t*, 3> map{};
  if (TIFFGetField(file.get(), TIFFTAG_COLORMAP, map.data(), &map[1], &map[2]) == 0) {
    fail("its palette is missing");
  }
  LargeVector<std::uint16_t> colours(3 * indices.size());
  for (std::size_t i = 0; i < colours.size(); ++i) colours[i] = map[i % 3][indices[i / 3]];
  return colours;
}

Samples read_directory(const Path& path, std::uint64_t directory) {
  constexpr std::int64_t samples_per_reader = 1 << 21;
  const TiffFile file(path, directory);
  const Layout layout(file);
  Samples samples = make_samples(layout.type, layout.width * layout.height * layout.channels);
  const auto read = [&]<class T>(LargeVector<T>& values) {
    const std::int64_t tiles = layout.per_plane() * layout.planes;
    const std::int64_t grain = samples_per_reader * tiles / std::ssize(values) + 1;
    parallel_for(tiles, grain, [&](std::int64_t tile, std::int64_t end) {
      for (TileReader<T> reader(path, directory); tile < end; ++tile)
        reader.read(tile, values.data());
    });
    if (layout.photometric != PHOTOMETRIC_MINISWHITE || !layout.dtype.empty()) return;
    for (std::size_t i = 0; i < values.size(); i += layout.channels) {
      values[i] = static_cast<T>((1 << layout.bits) - 1 - values[i]);
    }
  };
  std::visit(read, samples);
  if (layout.photometric != PHOTOMETRIC_PALETTE) return samples;
  return look_up_palette(file, std::get<0>(samples));
}

/// Gives each pixel its mask as one more channel.
Samples with_mask(const Samples& samples, const Samples& mask, int channels) {
  const auto& shown = std::get<0>(mask);
  const auto join = [&]<class T>(const LargeVector<T>& values) -> Samples {
    LargeVector<T> joined(shown.size() * channels);
    for (std::size_t i = 0; i < shown.size(); ++i) {
      *std::copy_n(&values[i * (channels - 1)], channels - 1, &joined[i * channels]) = shown[i];
    }
    return joined;
  };
  return std::visit(join, samples);
}

/// What follows the first `key`, or nothing.
std::string_view after(std::string_view text, std::string_view key) {
  const std::size_t place = text.find(key);
  return place == std::string_view::npos ? "" : text.substr(place + key.size());
}

std::int64_t count_after(std::string_view text, std::string_view key) {
  const std::string_view digits = after(text, key);
  int count = 1;
  std::from_chars(digits.data(), digits.data() + digits.size(), count);
  return std::max(count, 1);
}

std::int64_t imagej_frames(const TiffFile& file, std::string_view description) {
  if (!description.starts_with("ImageJ=")) return 0;
  // It counts the channels of a colour page as frames.
  return count_after(description, "\nimages=") / file.tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
}

/// Gives each page of an ImageJ hyperstack or an OME-TIFF its channel, if the pages are just those
/// of one stack, in its order.
void assign_channels(std::string_view description, std::vector<ImagePage>& pages) {
  const bool imagej = description.starts_with("ImageJ=");
  const std::string_view order =
      imagej ? "CZT" : after(description, "DimensionOrder=\"XY").substr(0, 3);
  const auto length = [&](char axis) {
    const char* word = axis == 'C' ? "\nchannels=" : axis == 'Z' ? "\nslices=" : "\nframes=";
    return count_after(description, imagej ? word : fmt::format(" Size{}=\"", axis));
  };
  const std::int64_t channels = length('C');
  std::int64_t planes = 1;
  std::int64_t stride = 0;
  for (const char axis : order) {
    if (axis == 'C') stride = planes;
    planes *= length(axis);
    if (planes > std::ssize(pages)) return;
  }
  if (stride == 0 || planes != std::ssize(pages)) return;
  if (std::ranges::any_of(pages, [](const ImagePage& page) { return page.channels > 1; })) return;
  for (std::int64_t i = 0; i < planes; ++i) {
    pages[i].stack_channels = static_cast<int>(channels);
    pages[i].stack_channel = static_cast<int>(i / stride % channels);
  }
}

class TiffImages final : public ImageFile {
 public:
  explicit TiffImages(const Path& path) : ImageFile(path) {
    const TiffFile file(path);
    const std::string description = file.tag<const char*>(TIFFTAG_IMAGEDESCRIPTION, "");
    const std::int64_t promised = imagej_frames(file, description);
    while (true) {
      // Overviews and thumbnails are not images of their own.
      const auto role = file.tag<std::uint32_t>(TIFFTAG_SUBFILETYPE);
      if (role == FILETYPE_MASK) add_mask(file);
      if ((role & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0) add_page(file);
      if (TIFFLastDirectory(file.get()) != 0) break;
      if (TIFFReadDirectory(file.get()) == 0) TiffFile::throw_error();
    }
    if (headers.empty()) fail("the TIFF holds only reduced copies of an image");
    if (promised > std::ssize(headers)) {
      fail(
          "ImageJ saved {} frames in it, but listed only {} as TIFF pages, as it does above 4 GiB; "
          "save it as BigTIFF or OME-TIFF",
          promised, headers.size());
    }
    assign_channels(description, headers);
  }

 private:
  struct Directories {
    std::uint64_t image = 0;
    std::uint64_t mask = 0;
  };

  void add_page(const TiffFile& file) {
    const Layout layout(file);
    const bool is_palette = layout.photometric == PHOTOMETRIC_PALETTE;
    std::uint16_t extras = 0;
    const std::uint16_t* kinds = nullptr;
    TIFFGetFieldDefaulted(file.get(), TIFFTAG_EXTRASAMPLES, &extras, &kinds);
    headers.push_back({.width = layout.width,
                       .height = layout.height,
                       .channels = is_palette ? 3 : layout.channels,
                       .sample_bytes = static_cast<int>(hdf5::element_bytes(layout.type)),
                       .colour = is_palette || layout.photometric == PHOTOMETRIC_RGB,
                       .alpha = extras > 0 && kinds[extras - 1] != EXTRASAMPLE_UNSPECIFIED,
                       .nodata = file.nodata(),
                       .placement = file.placement()});
    directories_.push_back({TIFFCurrentDirOffset(file.get())});
  }

  void add_mask(const TiffFile& file) {
    const Layout layout(file);
    if (headers.empty() || layout.channels != 1 || !layout.dtype.empty()) return;
    ImagePage& page = headers.back();
    if (page.alpha || layout.width != page.width || layout.height != page.height) return;
    ++page.channels;
    page.alpha = true;
    directories_.back().mask = TIFFCurrentDirOffset(file.get());
  }

  Samples read_samples(std::int64_t page) const override {
    Samples samples = read_directory(location, directories_[page].image);
    if (directories_[page].mask == 0) return samples;
    return with_mask(samples, read_directory(location, directories_[page].mask),
                     headers[page].channels);
  }

  std::vector<Directories> directories_;
};

}  // namespace

std::unique_ptr<ImageFile> open_tiff(const Path& path) {
  return std::make_unique<TiffImages>(path);
}

}  // namespace kiln
