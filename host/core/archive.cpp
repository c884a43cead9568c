#include "host/core/archive.hpp"

#include "host/core/seal.hpp"

namespace kiln {

Archive::Archive(const Path& path, Mode mode)
    : mode_(mode), file_(path, saving() ? SystemFile::Mode::write : SystemFile::Mode::read) {
  if (saving()) {
    std::filesystem::resize_file(path, 0);
  } else {
    require_seal(path);
  }
}

void Archive::bytes(std::span<std::byte> bytes) {
  if (saving()) {
    file_.write(offset_, bytes);
  } else {
    file_.read(offset_, bytes);
  }
  offset_ += std::ssize(bytes);
}

void Archive::seal() { seal_file(file_); }

}  // namespace kiln
