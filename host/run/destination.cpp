#include "host/run/destination.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <limits>
#include <random>
#include <set>
#include <sstream>
#include <system_error>

#include "host/core/error.hpp"
#include "host/core/log.hpp"
#include "host/core/parallel.hpp"
#include "host/core/text.hpp"

namespace kiln {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t all_items = std::numeric_limits<std::int64_t>::max();
/// Exists while files are being renamed, so that a rerun knows the side files for its own.
constexpr const char* publishing_name = "publishing";

std::vector<Path> entries(const Path& folder, std::string_view prefix) {
  std::vector<Path> found;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(folder, absent)) {
    if (entry.path().filename().string().starts_with(prefix)) found.push_back(entry.path());
  }
  return found;
}

/// Follows links, so that renaming replaces the file and not the link.
Path resolve(const Path& name) {
  std::error_code error;
  Path path = fs::weakly_canonical(fs::absolute(name), error);
  if (error) refuse("cannot write {}: {}", name.string(), error.message());
  return path;
}

std::vector<Path> resolve_all(std::vector<Path> names) {
  parallel_for(std::ssize(names), 1,
               [&](std::int64_t i, std::int64_t) { names[i] = resolve(names[i]); });
  return names;
}

std::vector<std::int64_t> marks_of(const std::vector<Path>& files) {
  std::vector<std::int64_t> marks(files.size());
  parallel_for(std::ssize(files), 1,
               [&](std::int64_t i, std::int64_t) { marks[i] = mark_of(files[i]); });
  return marks;
}

void require_write_access(const Path& file) {
  if (access(file.parent_path().c_str(), W_OK) != 0) {
    refuse("cannot write {}: {}", file.string(), std::generic_category().message(errno));
  }
}

void check_writable(const Path& path, const std::vector<Path>& inputs) {
  if (!fs::is_directory(path.parent_path())) {
    refuse("cannot write {}: there is no folder {}", path.string(), path.parent_path().string());
  }
  if (!fs::exists(path)) return;
  if (!fs::is_regular_file(path))
    refuse("cannot write {}: it is not a regular file", path.string());
  for (const Path& input : inputs) {
    std::error_code absent;
    if (fs::equivalent(path, input, absent)) {
      refuse("{} is an input of this job, and inputs are never replaced", path.string());
    }
  }
}

void refuse_foreign_name(const Path& result) {
  const std::set<std::string> others{".aiff", ".csv",  ".flac", ".geojson", ".jpg",  ".json",
                                     ".mp3",  ".npy",  ".ogg",  ".png",     ".segy", ".sgy",
                                     ".tif",  ".tiff", ".txt",  ".wav"};
  if (others.contains(lower_case(result.extension().string()))) {
    refuse("the result is HDF5, so it cannot be named {}. Keys in [output] ask for other formats",
           result.filename().string());
  }
}

}  // namespace

Destination::Destination(const Path& result, const std::vector<Path>& side_files,
                         const std::vector<Path>& inputs, bool overwrite)
    : result_(resolve(result)), folder_(result_.string() + ".checkpoint"), overwrite_(overwrite) {
  check_writable(result_, inputs);
  refuse_foreign_name(result);
  for (const Path& name : side_files) {
    side_files_.push_back(resolve(name));
    check_writable(side_files_.back(), inputs);
    if (side_files_.back() == result_)
      refuse("{} is named as both the result and a side file", name.string());
  }
}

void Destination::add_item_files(const std::vector<Path>& of_all_items, const Shard& shard,
                                 const std::vector<Path>& inputs, bool overwrite) {
  if (of_all_items.empty()) return;
  std::set<Path> taken(side_files_.begin(), side_files_.end());
  taken.insert(result_);
  const std::vector<Path> resolved_inputs = resolve_all(inputs);
  const std::set<Path> read(resolved_inputs.begin(), resolved_inputs.end());
  const std::vector<Path> names = resolve_all(of_all_items);
  for (const Path& path : names) {
    if (!taken.insert(path).second) refuse("{} would be written twice", path.string());
    if (read.contains(path)) check_writable(path, {path});
  }
  parallel_for(std::ssize(names), 1, [&](std::int64_t i, std::int64_t) {
    // Missing folders are made when the file is written.
    Path highest = names[i];
    while (!fs::exists(highest.parent_path())) highest = highest.parent_path();
    check_writable(highest, {});
  });
  const std::int64_t first = shard.first_item(std::ssize(names));
  item_files_ = {std::span(names).first(shard.end_item(std::ssize(names))).subspan(first), first,
                 result_};
  overwrite_item_files_ = overwrite;
  expected_item_files_ = item_files_;
}

void Destination::expect_item_files(const std::vector<Path>& of_all_items) {
  expected_item_files_ = {of_all_items, 0, result_};
}

Destination::~Destination() {
  try {
    if (lock_) clean_up();
  } catch (const std::exception& error) {
    log::note(error.what());
  }
}

void Destination::clean_up() {
  for (const Path& part : unkept_parts_) fs::remove(part);
  for (const Path& side_file : side_files_) fs::remove(unfinished(side_file));
  if (!published_ && !fs::exists(checkpoint_file())) item_files_.discard_from(0);
  fs::remove(checkpoint_file().concat(".new"));
  if (published_) {
    // The state goes first: being killed here must not leave a checkpoint without its parts.
    for (const char* prefix : {"state", "part.", "rank.", publishing_name}) {
      for (const Path& entry : entries(folder_, prefix)) fs::remove_all(entry);
    }
  }
  side_locks_.clear();
  lock_.reset();
  std::error_code not_empty;
  fs::remove(made_folder_, not_empty);
  fs::remove(folder_, not_empty);
}

Path Destination::job_folder() const {
  return result_.parent_path().extension() == ".checkpoint" ? result_.parent_path() : folder_;
}

std::optional<std::string> Destination::side_file_fault(const RunRecord& record) const {
  std::vector<Path> files = expected_item_files_.owed(all_items, record.failures);
  files.insert(files.end(), side_files_.begin(), side_files_.end());
  for (const Path& file : files) {
    if (!fs::exists(file)) return fmt::format("its side file {} is gone", file.string());
  }
  const std::set<std::int64_t> written(record.side_file_marks.begin(),
                                       record.side_file_marks.end());
  const auto marks = marks_of(files);
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (!written.contains(marks[i])) {
      return fmt::format("its side file {} is not as it was written", files[i].string());
    }
  }
  return std::nullopt;
}

std::optional<RunRecord> Destination::find_finished(const Identity& identity,
                                                    const Shard& shard) const {
  if (overwrite_ || !fs::exists(result_)) return std::nullopt;
  const bool of_a_rank = job_folder() != folder_;
  const char* replace = "Pass --overwrite to replace it, or -o to write elsewhere";
  RunRecord record;
  try {
    record = read_record(result_);
  } catch (const InputError& error) {
    refuse("{}. {}", error.what(),
           of_a_rank ? "Delete that file, and its rank starts over" : replace);
  }
  auto obstacle = identity.difference(record.identity);
  if (!obstacle && record.shard != shard) obstacle = "it holds " + record.shard.description();
  if (!obstacle) obstacle = side_file_fault(record);
  if (!obstacle) return record;
  refuse("{} exists, and {}. {}", result_.string(), *obstacle,
         of_a_rank ? "To start over, delete " + job_folder().string() : replace);
}

void Destination::refuse_existing_side_files() const {
  if (fs::exists(folder_ / publishing_name)) return;
  const auto refuse_existing = [](const Path& file) {
    if (fs::exists(file)) refuse("{} exists. Pass --overwrite to replace it", file.string());
  };
  if (!overwrite_) std::ranges::for_each(side_files_, refuse_existing);
  if (!overwrite_item_files_) std::ranges::for_each(item_files_.names(), refuse_existing);
}

void Destination::lock() {
  require_write_access(result_);
  fs::create_directory(folder_);
  lock_.emplace(folder_ / "lock", result_);
}

void Destination::lock_side_files() {
  std::vector<Path> guarded = side_files_;
  // The first stands for all: shards share a folder, and a lock each would use up descriptors.
  if (!item_files_.names().empty()) {
    const Path folder = guarded.emplace_back(item_files_.names()[0]).parent_path();
    if (fs::create_directories(folder)) made_folder_ = folder;
  }
  for (const Path& file : guarded) {
    require_write_access(file);
    side_locks_.emplace_back(Path(file).concat(".kiln-lock"), file);
  }
}

std::optional<RunRecord> Destination::inspect(const Identity& identity, const Shard& shard) const {
  auto finished = find_finished(identity, shard);
  if (!finished) refuse_existing_side_files();
  return finished;
}

std::optional<RunRecord> Destination::claim(const Identity& identity, const Shard& shard) {
  // A finished result needs no lock, unless its run was killed before it could tidy up.
  auto finished = find_finished(identity, shard);
  if (finished && !fs::exists(folder_ / publishing_name)) return finished;
  lock();
  lock_side_files();
  finished = inspect(identity, shard);
  published_ = finished.has_value();
  return finished;
}

Path Destination::rank_file(const Shard& shard) const {
  return folder_ / fmt::format("rank.{}.h5", shard.label());
}

std::vector<Shard> Destination::rank_shards() const {
  std::vector<Shard> shards;
  for (const Path& entry : entries(folder_, "rank.")) {
    std::istringstream name(entry.filename().string());
    Shard shard;
    name.ignore(std::ssize(std::string_view("rank."))) >> shard.index;
    name.ignore(std::ssize(std::string_view("-of-"))) >> shard.count;
    if (name && std::ranges::find(shards, shard) == shards.end()) shards.push_back(shard);
  }
  return shards;
}

void Destination::require_ranks(std::int64_t count) const {
  std::string other = count > 0 && fs::exists(checkpoint_file()) ? "one process" : "";
  for (const Shard& shard : rank_shards()) {
    if (shard.count != count) other = fmt::format("{} ranks", shard.count);
  }
  if (other.empty()) return;
  refuse("{} holds a checkpoint of {}. Resume it with {}, or delete it to start over",
         folder_.string(), other, other);
}

// Random names keep two writers apart even where the file system has no locks.
Path Destination::new_part() {
  std::random_device random;
  return unkept_parts_.emplace_back(folder_ /
                                    fmt::format("part.{:08x}{:08x}.h5", random(), random()));
}

void Destination::keep_parts(const std::vector<Path>& parts, const Path& open_part) {
  unkept_parts_ = {open_part};
  for (const Path& entry : entries(folder_, "part.")) {
    if (entry != open_part && std::ranges::find(parts, entry) == parts.end()) fs::remove(entry);
  }
}

Path Destination::unfinished(const Path& side_file) const {
  return resolve(side_file).concat(unfinished_suffix(result_, resolve(side_file)));
}

void Destination::restore_item_files(std::int64_t item, std::int64_t task_end,
                                     const std::vector<Failure>& failures) const {
  item_files_.discard_from(task_end);
  if (fs::exists(folder_ / publishing_name)) {
    // The last run was killed while it gave the files their names.
    for (const Path& name : item_files_.owed(task_end, failures)) {
      const Path temporary = item_files_.temporary_name(name);
      if (!fs::exists(temporary) && fs::exists(name)) fs::rename(name, temporary);
    }
  }
  for (const Path& name : item_files_.owed(item, failures)) {
    const Path temporary = item_files_.temporary_name(name);
    if (!fs::exists(temporary)) refuse("its unfinished side file {} is gone", temporary.string());
  }
}

std::vector<std::int64_t> Destination::finish_side_files(
    const std::vector<Failure>& failures) const {
  std::vector<Path> files = item_files_.owed(all_items, failures);
  for (Path& file : files) file = item_files_.temporary_name(file);
  for (const Path& side_file : side_files_) files.push_back(unfinished(side_file));
  for (const Path& file : files) {
    if (!fs::exists(file)) fail("the unfinished side file {} is gone", file.string());
  }
  return marks_of(files);
}

void Destination::publish(const Path& finished) {
  refuse_existing_side_files();
  sync_to_disk(finished);
  for (const Path& side_file : side_files_) sync_to_disk(unfinished(side_file));
  const SystemFile marker(folder_ / publishing_name, SystemFile::Mode::write);
  // An old result must never stand beside new side files.
  if (overwrite_ && !(side_files_.empty() && item_files_.names().empty())) fs::remove(result_);
  item_files_.publish();
  for (const Path& side_file : side_files_) kiln::publish(unfinished(side_file), side_file);
  kiln::publish(finished, result_);
  published_ = true;
}

}  // namespace kiln
