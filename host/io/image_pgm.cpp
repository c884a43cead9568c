// Netpbm's grey map: "P5" or "P2", the width, the height and the largest value, and then the pixels
// as bytes or as decimal numbers.

#include <fstream>
#include <limits>

#include "host/core/error.hpp"
#include "host/io/image_format.hpp"

namespace kiln {
namespace {

constexpr auto whole_line = std::numeric_limits<std::streamsize>::max();

std::int64_t next_number(std::istream& stream, std::int64_t least, std::int64_t most,
                         const char* what) {
  while ((stream >> std::ws).peek() == '#') stream.ignore(whole_line, '\n');
  std::int64_t number = 0;
  if (!(stream >> number) || number < least || number > most) {
    fail("the PGM's {} is missing, or is not a whole number from {} to {}", what, least, most);
  }
  return number;
}

class PgmFile final : public ImageFile {
 public:
  explicit PgmFile(const Path& path) : ImageFile(path) {
    std::ifstream stream(path, std::ios::binary);
    is_text_ = stream.ignore().get() == '2';
    const std::int64_t width = next_number(stream, 1, 1 << 30, "width");
    const std::int64_t height = next_number(stream, 1, 1 << 30, "height");
    largest_ = next_number(stream, 1, 65535, "largest value");
    if (stream.peek() == '#') {
      stream.ignore(whole_line, '\n');
    } else {
      stream.ignore();
    }
    start_ = stream.tellg();
    headers = {{width, height}};

    const std::int64_t left = SystemFile(path, SystemFile::Mode::read).size() - start_;
    const std::int64_t needed = width * height * (is_text_ ? 1 : bytes_each());
    // More bytes are a second image, or a header line that ends in CR LF and shifts every pixel.
    if (start_ < 0 || left < needed ||
        (!is_text_ && left > needed && !ends_in_line_break(left - needed))) {
      fail("a PGM of {} x {} needs {} bytes of pixels, but this has {}", width, height, needed,
           left);
    }
  }

 private:
  int bytes_each() const { return largest_ > 255 ? 2 : 1; }

  /// Some programs add one after the pixels.
  bool ends_in_line_break(std::int64_t extra_bytes) const {
    std::ifstream stream(location, std::ios::binary);
    return extra_bytes == 1 && stream.seekg(start_ - 1).get() != '\r' &&
           stream.seekg(-1, std::ios::end).get() == '\n';
  }

  Samples read_samples(std::int64_t /*page*/) const override {
    const std::int64_t width = headers[0].width;
    LargeVector<std::uint16_t> samples(width * headers[0].height);
    std::ifstream stream(location, std::ios::binary);
    stream.seekg(start_);
    if (is_text_) {
      for (std::uint16_t& sample : samples) sample = next_number(stream, 0, largest_, "next pixel");
      return samples;
    }
    std::vector<unsigned char> row(width * bytes_each());
    for (std::int64_t y = 0; y < headers[0].height; ++y) {
      if (!stream.read(reinterpret_cast<char*>(row.data()), std::ssize(row))) {
        fail("it ends too early");
      }
      widen_samples(row.data(), bytes_each(), width, &samples[y * width]);
    }
    return samples;
  }

  bool is_text_;
  std::int64_t largest_;
  std::int64_t start_;
};

}  // namespace

std::unique_ptr<ImageFile> open_pgm(const Path& path) { return std::make_unique<PgmFile>(path); }

}  // namespace kiln
