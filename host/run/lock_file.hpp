#pragma once

#include "host/core/files.hpp"

namespace kiln {

/// A locked, empty file that keeps other processes from writing `guarded`. It is removed in the
/// end.
class LockFile {
 public:
  /// Refuses if another process holds the lock.
  LockFile(const Path& path, const Path& guarded);
  LockFile(const LockFile&) = delete;
  LockFile& operator=(const LockFile&) = delete;
  ~LockFile();

 private:
  Path path_;
  SystemFile file_;
};

}  // namespace kiln
