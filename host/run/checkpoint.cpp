#include "host/run/checkpoint.hpp"

namespace kiln {
namespace {

void read_checkpoint(const Destination& destination, const RunRecord& record,
                     const std::function<void(Archive&, const std::string& backend)>& read_rest) {
  try {
    Archive archive(destination.checkpoint_file(), Archive::Mode::restore);
    RunRecord theirs;
    archive(theirs.version);
    if (theirs.version != record.version) refuse("it is from Kiln {}", theirs.version);
    archive(theirs.backend, theirs.shard, theirs.identity);
    if (const auto difference = record.identity.difference(theirs.identity)) {
      refuse("{}", *difference);
    }
    if (theirs.shard != record.shard) refuse("it is of {}", theirs.shard.description());
    read_rest(archive, theirs.backend);
  } catch (const InputError& error) {
    refuse("cannot resume from the checkpoint {}: {}. To start over, delete that folder",
           destination.job_folder().string(), error.what());
  }
}

}  // namespace

void save_checkpoint(const Destination& destination, RunRecord record, const SavedState& state) {
  const Path unfinished = destination.checkpoint_file().concat(".new");
  {
    Archive archive(unfinished, Archive::Mode::save);
    archive(record.version, record.backend, record.shard, record.identity);
    state(archive);
    archive.seal();
  }
  publish(unfinished, destination.checkpoint_file());
}

void restore_checkpoint(const Destination& destination, const RunRecord& record,
                        const SavedState& state) {
  read_checkpoint(destination, record, [&](Archive& archive, const std::string& backend) {
    if (backend != record.backend) refuse("it needs --backend {}", backend);
    state(archive);
  });
}

std::string inspect_checkpoint(const Destination& destination, const RunRecord& record) {
  std::string needed;
  read_checkpoint(destination, record,
                  [&](Archive& /*archive*/, const std::string& backend) { needed = backend; });
  return needed;
}

}  // namespace kiln
