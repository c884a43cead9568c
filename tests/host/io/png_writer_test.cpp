#include "host/io/png_writer.hpp"

#include <png.h>
#include <unistd.h>

#include <random>

#include "support/catch.hpp"

namespace kiln {

TEST_CASE("libpng reads back a PNG of any shape, written in any pieces") {
  const Path path = std::filesystem::temp_directory_path() / fmt::format("kiln-{}.png", getpid());
  std::mt19937 random(1);
  for (int trial = 0; trial < 24; ++trial) {
    const PngShape shape{trial < 4 ? 1 : 1 + static_cast<std::int64_t>(random() % 700),
                         1 + static_cast<std::int64_t>(random() % 300), 1 + trial % 4};
    const std::int64_t row_bytes = shape.width * shape.channels;
    std::vector<std::uint8_t> pixels(row_bytes * shape.height);
    for (std::uint8_t& byte : pixels) byte = random() % (trial % 3 == 0 ? 256 : 3);

    PngWriter writer(path, shape);
    for (std::int64_t y = 0; y < shape.height;) {
      const std::int64_t rows = 1 + static_cast<std::int64_t>(random() % (shape.height - y));
      writer.write(std::span(pixels).subspan(y * row_bytes, rows * row_bytes));
      y += rows;
    }

    png_image image{.version = PNG_IMAGE_VERSION};
    REQUIRE(png_image_begin_read_from_file(&image, path.c_str()));
    REQUIRE(image.width == shape.width);
    std::vector<std::uint8_t> read(PNG_IMAGE_SIZE(image));
    REQUIRE(png_image_finish_read(&image, nullptr, read.data(), 0, nullptr));
    CHECK_FALSE(image.warning_or_error);
    CHECK((read == pixels));
  }
  std::filesystem::remove(path);
}

}  // namespace kiln
