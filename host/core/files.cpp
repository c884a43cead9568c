#include "host/core/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "host/core/error.hpp"

namespace kiln {
namespace {

std::string system_reason() { return std::generic_category().message(errno); }

}  // namespace

SystemFile::SystemFile(Path path, Mode mode)
    : path_(std::move(path)),
      mode_(mode),
      descriptor_(open(path_.c_str(),
                       O_CLOEXEC | (mode == Mode::read ? O_RDONLY : O_RDWR | O_CREAT), 0666)) {
  if (descriptor_ < 0) throw_error(system_reason());
}

SystemFile::~SystemFile() { close(descriptor_); }

void SystemFile::throw_error(const std::string& reason) const {
  if (mode_ == Mode::read) refuse("cannot read {}: {}", path_.string(), reason);
  fail("cannot write {}: {}", path_.string(), reason);
}

std::int64_t SystemFile::size() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) throw_error(system_reason());
  if (!S_ISREG(status.st_mode)) throw_error("it is not a regular file");
  return status.st_size;
}

void SystemFile::read(std::int64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pread(descriptor_, bytes.data(), bytes.size(), offset);
    if (count <= 0) throw_error(count == 0 ? "it ends too early" : system_reason());
    bytes = bytes.subspan(count);
    offset += count;
  }
}

void SystemFile::write(std::int64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0) throw_error(system_reason());
    bytes = bytes.subspan(count);
    offset += count;
  }
}

void SystemFile::sync() const {
  // EINVAL: the file system has nothing to flush.
  if (fsync(descriptor_) != 0 && errno != EINVAL) {
    fail("cannot write {}: {}", path_.string(), system_reason());
  }
}

bool SystemFile::try_lock() const {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0) return errno != EWOULDBLOCK;
  // The last holder may have removed the file since it was opened.
  struct stat status{};
  return fstat(descriptor_, &status) == 0 && status.st_nlink > 0;
}

std::string read_text(const Path& path) {
  const SystemFile file(path, SystemFile::Mode::read);
  std::string text(file.size(), '\0');
  file.read(0, std::as_writable_bytes(std::span(text)));
  if (text.find('\0') != std::string::npos) {
    refuse("{} is not UTF-8 text: it is binary, or was saved as UTF-16", path.string());
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

void sync_to_disk(const Path& path) { SystemFile(path, SystemFile::Mode::read).sync(); }

void publish(const Path& finished, const Path& name) {
  sync_to_disk(finished);
  std::filesystem::rename(finished, name);
  sync_to_disk(name.parent_path());
}

}  // namespace kiln
