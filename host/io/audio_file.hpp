#pragma once

#include <sndfile.h>

#include <cstdint>
#include <string>

#include "host/core/files.hpp"

namespace kiln {

/// Of a sample that is stored as it is, or else 0.
int stored_bytes(int encoding);

/// An open SNDFILE. A failure is an InputError when reading, and a failure of the run when writing.
///
/// The library reaches the file through callbacks. Left to itself, it overlooks failures to write
/// while it closes a file, and its first header, which may be longer than its last, would land on
/// the samples of a file that is being continued.
class SoundFile {
 public:
  SF_INFO info{};

  explicit SoundFile(Path path);
  /// If it is to `keep` what it holds, nothing is written until continue_from().
  SoundFile(Path path, const SF_INFO& wanted, bool keep);
  SoundFile(const SoundFile&) = delete;
  SoundFile& operator=(const SoundFile&) = delete;
  ~SoundFile();

  SNDFILE* get() const { return file_; }
  int container() const { return info.format & SF_FORMAT_TYPEMASK; }
  int encoding() const { return info.format & SF_FORMAT_SUBMASK; }
  /// In bytes.
  std::int64_t position() const { return position_; }
  std::int64_t length() const { return length_; }

  [[noreturn]] void throw_error(std::string reason) const;
  /// Throws if any call so far has failed.
  void check() const;
  /// Goes to a frame, and cuts off all that follows.
  void continue_from(std::int64_t frame);
  /// So that little is left to wait for when the file is synced.
  void start_flushing() const;
  void close();

 private:
  void open(int flags, int mode);
  /// Calls pread or pwrite until all bytes are moved, the file ends or there is an error.
  template <class Move>
  sf_count_t transfer(sf_count_t count, const Move& move);

  Path path_;
  bool writing_ = false;
  bool muted_ = false;
  int descriptor_ = -1;
  int system_error_ = 0;
  sf_count_t position_ = 0;
  sf_count_t length_ = 0;
  SNDFILE* file_ = nullptr;
};

}  // namespace kiln
