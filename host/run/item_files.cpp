#include "host/run/item_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "host/core/parallel.hpp"

namespace kiln {

namespace fs = std::filesystem;

ItemFiles::ItemFiles(std::span<const Path> names, std::int64_t first_item, const Path& writer)
    : names_(names.begin(), names.end()),
      first_item_(first_item),
      suffix_(unfinished_suffix(writer)) {}

Path ItemFiles::unfinished(std::int64_t item) const {
  Path path = temporary(item - first_item_);
  fs::create_directories(path.parent_path());
  return path;
}

void ItemFiles::sync_through(std::int64_t item) {
  const std::int64_t end = std::min(item - first_item_ + 1, std::ssize(names_));
  parallel_for(end - synced_, 1, [&](std::int64_t i, std::int64_t) {
    if (const Path path = temporary(synced_ + i); fs::exists(path)) sync_to_disk(path);
  });
  // The last may still be growing.
  synced_ = std::max(synced_, end - 1);
}

void ItemFiles::discard_from(std::int64_t item) const {
  std::error_code absent;
  for (auto i = std::max<std::int64_t>(item - first_item_, 0); i < std::ssize(names_); ++i) {
    fs::remove(temporary(i), absent);
  }
}

void ItemFiles::publish() {
  sync_through(first_item_ + std::ssize(names_));
  std::set<Path> folders;
  for (std::int64_t i = 0; i < std::ssize(names_); ++i) {
    if (!fs::exists(temporary(i))) continue;
    fs::rename(temporary(i), names_[i]);
    folders.insert(names_[i].parent_path());
  }
  for (const Path& folder : folders) sync_to_disk(folder);
}

std::string unfinished_suffix(const Path& result) {
  return fmt::format(".{:08x}.partial", fs::hash_value(result) & 0xffffffff);
}

}  // namespace kiln
