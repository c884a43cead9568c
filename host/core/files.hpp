#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

namespace kiln {

using Path = std::filesystem::path;

/// An open file. A failure names it and gives the system's reason: as an InputError when reading,
/// and as a failure of the run when writing.
class SystemFile {
 public:
  enum class Mode : std::uint8_t { read, write };

  /// Writing creates the file, but does not empty it.
  SystemFile(Path path, Mode mode);
  SystemFile(const SystemFile&) = delete;
  SystemFile& operator=(const SystemFile&) = delete;
  ~SystemFile();

  std::int64_t size() const;
  /// Fills all of `bytes`. Several threads may read at once.
  void read(std::int64_t offset, std::span<std::byte> bytes) const;
  void write(std::int64_t offset, std::span<const std::byte> bytes) const;
  /// Returns once the contents are on the disk.
  void sync() const;
  /// False if another process holds the lock. File systems without locks give it to everyone.
  bool try_lock() const;

 private:
  [[noreturn]] void throw_error(const std::string& reason) const;

  Path path_;
  Mode mode_;
  int descriptor_;
};

/// The bytes of a file, without a UTF-8 byte-order mark.
std::string read_text(const Path& path);

/// Returns once a file's contents, or a folder's entries, are on the disk.
void sync_to_disk(const Path& path);

/// Gives a finished file its name, so that even after a power cut the name means a whole file.
void publish(const Path& finished, const Path& name);

}  // namespace kiln
