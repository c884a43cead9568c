#include "host/io/audio_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <mutex>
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
    : path_(std::move(path)), bytes_(path_, SystemFile::Mode::read), length_(bytes_.size()) {
  if (length_ == 0) throw_error("it has no bytes");
  head_ = bytes_at(0, 4096);
  open(SFM_READ);
}

SoundFile::SoundFile(Path path, const SF_INFO& wanted, bool keep)
    : info(wanted),
      path_(std::move(path)),
      bytes_(path_, SystemFile::Mode::write),
      writing_(true),
      muted_(keep) {
  if (!keep) cut_off();
  open(SFM_WRITE);
}

SoundFile::~SoundFile() {
  if (file_ != nullptr) sf_close(file_);
}

std::string SoundFile::bytes_at(std::int64_t offset, std::int64_t count) const {
  count = std::clamp<std::int64_t>(length_ - offset, 0, count);
  if (offset + count <= std::ssize(head_)) return head_.substr(offset, count);
  std::string bytes(count, '\0');
  bytes_.read(offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

template <class Action>
sf_count_t SoundFile::transfer(sf_count_t count, const Action& action) {
  try {
    if (!muted_ && count > 0) action();
  } catch (const std::exception&) {
    failure_ = std::current_exception();
    return 0;
  }
  position_ += count;
  if (writing_) length_ = std::max(length_, position_);
  return count;
}

sf_count_t SoundFile::read(void* bytes, sf_count_t count) {
  count = std::max<sf_count_t>(std::min(length_ - position_, count), 0);
  return transfer(count, [&] {
    const std::span target(static_cast<std::byte*>(bytes), count);
    if (position_ + count > std::ssize(head_)) return bytes_.read(position_, target);
    std::memcpy(bytes, head_.data() + position_, count);
  });
}

sf_count_t SoundFile::write(const void* bytes, sf_count_t count) {
  return transfer(count, [&] {
    bytes_.write(position_, std::span(static_cast<const std::byte*>(bytes), count));
  });
}

void SoundFile::open(int mode) {
  SF_VIRTUAL_IO callbacks{.get_filelen = [](void* file) { return owner(file).length_; },
                          .seek =
                              [](sf_count_t offset, int whence, void* file) {
                                SoundFile& self = owner(file);
                                if (whence == SEEK_END && offset == 0)
                                  return (self.position_ = self.length_) * self.overstated_;
                                if (whence != SEEK_SET)
                                  offset += whence == SEEK_CUR ? self.position_ : self.length_;
                                return offset < 0 ? -1 : self.position_ = offset;
                              },
                          .read = [](void* bytes, sf_count_t count,
                                     void* file) { return owner(file).read(bytes, count); },
                          .write = [](const void* bytes, sf_count_t count,
                                      void* file) { return owner(file).write(bytes, count); },
                          .tell = [](void* file) { return owner(file).position_; }};

  // The library keeps the reason why an open failed in a global.
  static std::mutex opening;
  const std::scoped_lock lock(opening);
  file_ = sf_open_virtual(&callbacks, mode, &info, this);
  if (file_ == nullptr) throw_error(sf_strerror(nullptr));
}

void SoundFile::throw_error(std::string reason) const {
  if (failure_) std::rethrow_exception(failure_);
  if (reason.ends_with('.')) reason.pop_back();
  if (writing_) fail("cannot write {}: {}", path_.string(), reason);
  refuse("cannot read {}: {}", path_.string(), reason);
}

void SoundFile::check() const {
  if (failure_ || sf_error(file_) != SF_ERR_NO_ERROR) throw_error(sf_strerror(file_));
}

void SoundFile::overstate_length(int times) {
  sf_close(file_);
  overstated_ = times;
  position_ = 0;
  open(SFM_READ);
}

void SoundFile::continue_from(std::int64_t frame) {
  if (sf_seek(file_, frame, SEEK_SET) != frame) throw_error(sf_strerror(file_));
  muted_ = false;
  cut_off();
}

void SoundFile::cut_off() {
  length_ = position_;
  if (bytes_.size() > length_) std::filesystem::resize_file(path_, length_);
}

void SoundFile::start_flushing() const {
  // Only advice, so a failure here does not matter.
  const int descriptor = ::open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
  // A long file then reuses a few pages of the cache. Fresh ones are slow in a virtual machine.
  constexpr sf_count_t cached = 64 << 20;
  if (length_ > cached) posix_fadvise(descriptor, 0, length_ - cached, POSIX_FADV_DONTNEED);
  ::close(descriptor);
}

void SoundFile::close() {
  const int error = sf_close(std::exchange(file_, nullptr));
  if (error != 0 || failure_) throw_error(sf_error_number(error));
  start_flushing();
}

}  // namespace kiln
