#pragma once

#include <sndfile.h>

#include <cstdint>
#include <exception>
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
  /// If it is to `keep` what it holds, nothing is written until continue_from(), and the header not
  /// until close().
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

  /// Fewer than `count` at the end of the file.
  std::string bytes_at(std::int64_t offset, std::int64_t count) const;

  [[noreturn]] void throw_error(std::string reason) const;
  /// Throws if any call so far has failed.
  void check() const;
  /// Starts again, and tells a decoder that seeks the end that the file is so many times as long.
  void overstate_length(int times);
  /// Goes to a frame, and cuts off all that follows.
  void continue_from(std::int64_t frame);
  /// So that little is left to wait for when the file is synced.
  void start_flushing() const;
  void close();

 private:
  void open(int mode);
  void cut_off();
  sf_count_t read(void* bytes, sf_count_t count);
  sf_count_t write(const void* bytes, sf_count_t count);
  /// For the callbacks, through which no exception may pass.
  template <class Action>
  sf_count_t transfer(sf_count_t count, const Action& action);

  Path path_;
  SystemFile bytes_;
  bool writing_ = false;
  bool muted_ = false;
  int overstated_ = 1;
  std::exception_ptr failure_;
  /// The file's start. The library reads a header in dozens of pieces, while other opens wait.
  std::string head_;
  sf_count_t position_ = 0;
  sf_count_t length_ = 0;
  SNDFILE* file_ = nullptr;
};

}  // namespace kiln
