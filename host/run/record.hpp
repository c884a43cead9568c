#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/core/archive.hpp"
#include "host/core/checksum.hpp"
#include "host/core/error.hpp"
#include "host/io/hdf5.hpp"
#include "host/run/shard.hpp"

// What a result says of the run that made it.
namespace kiln {

inline constexpr std::int64_t format_version = 1;

/// All that decides a job's arrays. Results, checkpoints and shards belong together if it is equal.
/// Inputs are known by name and content, and other paths by the way to them from the config, so a
/// job may move to another folder or machine.
struct Identity {
  std::string tool;
  std::string config;  ///< Resolved.
  std::vector<FileRecord> inputs;
  std::string config_folder;

  /// How `theirs` differs from this, in words, if it does.
  std::optional<std::string> difference(const Identity& theirs) const;
  void state(Archive& archive);
};

struct Failure {
  std::int64_t item = 0;
  std::string reason;

  void state(Archive& archive) { archive(item, reason); }
};

struct RunRecord {
  Identity identity;
  Shard shard;
  std::string version = KILN_VERSION;
  std::string backend;
  std::string device;
  std::string command;
  double compute_seconds = 0;
  double wall_seconds = 0;
  std::vector<Failure> failures;
  std::vector<std::int64_t> side_file_marks;  ///< See mark_of().
  ExitStatus status = ExitStatus::done;
};

/// Tells a side file from a truncated or foreign one at little cost: a hash of its size and start.
std::int64_t mark_of(const Path& side_file);

/// Writes the root attributes, /config, /provenance and /failures, in place of any earlier ones.
void write_record(const hdf5::File& file, const RunRecord& record);

/// Refuses a file that is not a Kiln result, and a shard that is not as it was written.
RunRecord read_record(const Path& path);

}  // namespace kiln
