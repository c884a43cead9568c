#include "host/run/lock_file.hpp"

#include "host/core/error.hpp"

namespace kiln {

LockFile::LockFile(const Path& path, const Path& guarded)
    : path_(path), file_(path, SystemFile::Mode::write) {
  if (!file_.try_lock()) refuse("another process is writing {}", guarded.string());
}

LockFile::~LockFile() {
  std::error_code absent;
  std::filesystem::remove(path_, absent);
}

}  // namespace kiln
