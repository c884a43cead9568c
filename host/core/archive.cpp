#include "host/core/archive.hpp"

#include "host/core/checksum.hpp"
#include "host/core/error.hpp"

namespace kiln {

Archive::Archive(const Path& path, Mode mode)
    : mode_(mode), file_(path, saving() ? SystemFile::Mode::write : SystemFile::Mode::read) {
  if (saving()) {
    std::filesystem::resize_file(path, 0);
    return;
  }
  std::uint64_t stored = 0;
  const std::int64_t size = file_.size() - std::int64_t{sizeof stored};
  if (size >= 0) file_.read(size, std::as_writable_bytes(std::span(&stored, 1)));
  if (size < 0 || stored != checksum(file_, size)) {
    refuse("{} is damaged: its checksum does not match", path.string());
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

void Archive::seal() {
  std::uint64_t sum = checksum(file_, offset_);
  transfer(sum);
}

}  // namespace kiln
