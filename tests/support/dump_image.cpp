// kiln-dump-image IMAGE OUTPUT: writes every value of an image as float64 [page, channel, y, x].

#include <fstream>

#include "host/io/image.hpp"

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const auto file = kiln::ImageFile::open(argv[1]);
  std::ofstream output(argv[2], std::ios::binary);
  const auto write = [&](const auto& samples) {
    for (const double value : samples)
      output.write(reinterpret_cast<const char*>(&value), sizeof value);
  };
  for (std::int64_t page = 0; page < std::ssize(file->pages()); ++page) {
    for (int channel = 0; channel < file->pages()[page].channels; ++channel) {
      std::visit(write, file->read(page, channel).samples);
    }
  }
  return output.flush() ? 0 : 1;
}
