#include "host/run/item_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <set>

#include "host/run/record.hpp"

namespace kiln {

namespace fs = std::filesystem;

ItemFiles::ItemFiles(std::span<const Path> names, std::int64_t first_item, const Path& writer)
    : names_(names.begin(), names.end()),
      first_item_(first_item),
      suffix_(names.empty() ? "" : unfinished_suffix(writer, names[0])) {}

Path ItemFiles::unfinished(std::int64_t item) const {
  Path path = temporary(item - first_item_);
  fs::create_directories(path.parent_path());
  return path;
}

void ItemFiles::sync(std::int64_t growing_item, std::int64_t end_item) {
  const std::int64_t end = std::min(end_item - first_item_, std::ssize(names_));
  // These threads only wait, and a file system serves all that are waiting with one flush.
  constexpr std::int64_t at_once = 32;
  std::vector<std::future<void>> waits;
  for (std::int64_t first = synced_; first < std::min(end, synced_ + at_once); ++first) {
    waits.push_back(std::async(std::launch::async, [this, first, end] {
      for (std::int64_t i = first; i < end; i += at_once) {
        if (const Path path = temporary(i); fs::exists(path)) sync_to_disk(path);
      }
    }));
  }
  for (auto& wait : waits) wait.get();
  synced_ = std::min(growing_item - first_item_, end);
}

void ItemFiles::discard_from(std::int64_t item) const {
  std::error_code absent;
  for (auto i = std::max<std::int64_t>(item - first_item_, 0); i < std::ssize(names_); ++i) {
    fs::remove(temporary(i), absent);
  }
}

std::vector<Path> ItemFiles::owed(std::int64_t end_item,
                                  const std::vector<Failure>& failures) const {
  std::set<std::int64_t> failed;
  for (const Failure& failure : failures) failed.insert(failure.item);
  std::vector<Path> owed;
  for (std::int64_t i = 0; i < std::min(end_item - first_item_, std::ssize(names_)); ++i) {
    if (!failed.contains(first_item_ + i)) owed.push_back(names_[i]);
  }
  return owed;
}

void ItemFiles::publish() {
  const std::int64_t end_item = first_item_ + std::ssize(names_);
  sync(end_item, end_item);
  std::set<Path> folders;
  for (std::int64_t i = 0; i < std::ssize(names_); ++i) {
    if (!fs::exists(temporary(i))) continue;
    fs::rename(temporary(i), names_[i]);
    folders.insert(names_[i].parent_path());
  }
  for (const Path& folder : folders) sync_to_disk(folder);
}

std::string unfinished_suffix(const Path& result, const Path& side_file) {
  const Path way = result.lexically_relative(side_file.parent_path());
  return fmt::format(".{:08x}.partial", fs::hash_value(way) & 0xffffffff);
}

}  // namespace kiln
