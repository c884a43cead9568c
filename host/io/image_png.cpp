#include <png.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "host/core/error.hpp"
#include "host/io/image_format.hpp"

namespace kiln {
namespace {

/// libpng, set to give 8 or 16 bits a sample, with palettes and transparent colours looked up.
class PngDecoder {
 public:
  explicit PngDecoder(const Path& path) : file_(std::fopen(path.c_str(), "rbe"), std::fclose) {
    if (!file_) fail("{}", std::generic_category().message(errno));
    if (handles_.info == nullptr) throw std::bad_alloc();
    png_init_io(png(), file_.get());
    png_read_info(png(), handles_.info);
    stored_bits_ = png_get_bit_depth(png(), handles_.info) * png_get_channels(png(), handles_.info);
    png_set_expand(png());
    passes_ = png_set_interlace_handling(png());
    png_read_update_info(png(), handles_.info);
  }

  ImagePage page() const {
    const int type = png_get_color_type(png(), handles_.info);
    return {.width = png_get_image_width(png(), handles_.info),
            .height = png_get_image_height(png(), handles_.info),
            .channels = png_get_channels(png(), handles_.info),
            .colour = (type & PNG_COLOR_MASK_COLOR) != 0,
            .alpha = (type & PNG_COLOR_MASK_ALPHA) != 0};
  }

  Samples decode(const Path& path) const {
    const ImagePage layout = page();
    const std::int64_t row_samples = layout.width * layout.channels;
    const int bytes_each = png_get_bit_depth(png(), handles_.info) / 8;
    if (passes_ == 1 && stored_bits_ == 8 * bytes_each * layout.channels) {
      if (auto plain = read_plain_png(path, layout, bytes_each)) return std::move(*plain);
    }
    LargeVector<std::uint16_t> samples(row_samples * layout.height);
    // An interlaced image comes back to each row, so its bytes are all kept.
    const std::int64_t kept_rows = passes_ > 1 ? layout.height : 1;
    std::vector<unsigned char> bytes(kept_rows * row_samples * bytes_each);
    for (int pass = 1; pass <= passes_; ++pass) {
      for (std::int64_t y = 0; y < layout.height; ++y) {
        unsigned char* row = &bytes[y % kept_rows * row_samples * bytes_each];
        png_read_row(png(), row, nullptr);
        if (pass == passes_) widen_samples(row, bytes_each, row_samples, &samples[y * row_samples]);
      }
    }
    return samples;
  }

 private:
  struct Handles {
    png_structp png = png_create_read_struct(
        PNG_LIBPNG_VER_STRING, nullptr,
        [](png_structp, png_const_charp reason) {
          fail("the PNG is damaged or cut short ({})", reason);
        },
        [](png_structp, png_const_charp) {});
    png_infop info = png_create_info_struct(png);

    ~Handles() { png_destroy_read_struct(&png, &info, nullptr); }
  };

  png_structp png() const { return handles_.png; }

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  Handles handles_;
  int passes_ = 1;
  int stored_bits_ = 0;  ///< Of a pixel.
};

class PngFile final : public ImageFile {
 public:
  explicit PngFile(const Path& path) : ImageFile(path) { headers = {PngDecoder(path).page()}; }

 private:
  Samples read_samples(std::int64_t /*page*/) const override {
    return PngDecoder(location).decode(location);
  }
};

}  // namespace

std::unique_ptr<ImageFile> open_png(const Path& path) { return std::make_unique<PngFile>(path); }

}  // namespace kiln
