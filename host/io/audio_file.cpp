#include "host/io/audio_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <mutex>
#include <system_error>
#include <utility>

#include "host/core/error.hpp"

namespace kiln {
namespace {

SoundFile& owner(void* file) { return *static_cast<SoundFile*>(file); }

}  // namespace

int stored_bytes(int encoding) {
  switch (encoding) {
    case SF_FORMAT_PCM_S8:
    case SF_FORMAT_PCM_U8:
    case SF_FORMAT_ULAW:
    case SF_FORMAT_ALAW:
      return 1;
    case SF_FORMAT_PCM_16:
      return 2;
    case SF_FORMAT_PCM_24:
      return 3;
    case SF_FORMAT_PCM_32:
    case SF_FORMAT_FLOAT:
      return 4;
    case SF_FORMAT_DOUBLE:
      return 8;
    default:
      return 0;
  }
}

SoundFile::SoundFile(Path path)
    : path_(std::move(path)), length_(SystemFile(path_, SystemFile::Mode::read).size()) {
  if (length_ == 0) throw_error("it has no bytes");
  open(O_RDONLY, SFM_READ);
}

SoundFile::SoundFile(Path path, const SF_INFO& wanted, bool keep)
    : info(wanted), path_(std::move(path)), writing_(true), muted_(keep) {
  open(O_RDWR | O_CREAT | (keep ? 0 : O_TRUNC), SFM_WRITE);
}

SoundFile::~SoundFile() {
  if (file_ != nullptr) sf_close(file_);
  ::close(descriptor_);
}

template <class Move>
sf_count_t SoundFile::transfer(sf_count_t count, const Move& move) {
  sf_count_t done = muted_ ? count : 0;
  for (ssize_t moved = 1; moved > 0 && done < count; done += std::max<ssize_t>(moved, 0)) {
    moved = move(done);
    if (moved < 0) system_error_ = errno;
  }
  position_ += done;
  if (writing_) length_ = std::max(length_, position_);
  return done;
}

void SoundFile::open(int flags, int mode) {
  SF_VIRTUAL_IO callbacks{.get_filelen = [](void* file) { return owner(file).length_; },
                          .seek =
                              [](sf_count_t offset, int whence, void* file) {
                                SoundFile& self = owner(file);
                                if (whence != SEEK_SET)
                                  offset += whence == SEEK_CUR ? self.position_ : self.length_;
                                return offset < 0 ? -1 : self.position_ = offset;
                              },
                          .read =
                              [](void* bytes, sf_count_t count, void* file) {
                                SoundFile& self = owner(file);
                                return self.transfer(count, [&](sf_count_t done) {
                                  return pread(self.descriptor_, static_cast<char*>(bytes) + done,
                                               count - done, self.position_ + done);
                                });
                              },
                          .write =
                              [](const void* bytes, sf_count_t count, void* file) {
                                SoundFile& self = owner(file);
                                return self.transfer(count, [&](sf_count_t done) {
                                  return pwrite(self.descriptor_,
                                                static_cast<const char*>(bytes) + done,
                                                count - done, self.position_ + done);
                                });
                              },
                          .tell = [](void* file) { return owner(file).position_; }};

  descriptor_ = ::open(path_.c_str(), flags | O_CLOEXEC, 0666);
  if (descriptor_ < 0) throw_error(std::generic_category().message(errno));
  // The library keeps the reason why an open failed in a global.
  static std::mutex opening;
  const std::scoped_lock lock(opening);
  file_ = sf_open_virtual(&callbacks, mode, &info, this);
  if (file_ != nullptr) return;
  ::close(descriptor_);
  throw_error(sf_strerror(nullptr));
}

void SoundFile::throw_error(std::string reason) const {
  if (system_error_ != 0) reason = std::generic_category().message(system_error_);
  if (reason.ends_with('.')) reason.pop_back();
  if (writing_) fail("cannot write {}: {}", path_.string(), reason);
  refuse("cannot read {}: {}", path_.string(), reason);
}

void SoundFile::check() const {
  if (system_error_ != 0 || sf_error(file_) != SF_ERR_NO_ERROR) throw_error(sf_strerror(file_));
}

void SoundFile::continue_from(std::int64_t frame) {
  if (sf_seek(file_, frame, SEEK_SET) != frame) throw_error(sf_strerror(file_));
  length_ = position_;
  muted_ = false;
  if (ftruncate(descriptor_, length_) != 0) system_error_ = errno;
}

void SoundFile::start_flushing() const {
  sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
  // A long file then reuses a few pages of the cache. Fresh ones are slow in a virtual machine.
  constexpr sf_count_t cached = 64 << 20;
  if (length_ > cached) posix_fadvise(descriptor_, 0, length_ - cached, POSIX_FADV_DONTNEED);
}

void SoundFile::close() {
  const int error = sf_close(std::exchange(file_, nullptr));
  if (error != 0 || system_error_ != 0) throw_error(sf_error_number(error));
  start_flushing();
}

}  // namespace kiln
