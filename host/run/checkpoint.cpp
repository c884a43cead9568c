#include "host/run/checkpoint.hpp"

namespace kiln {
namespace {

Path next_state(const Destination& destination) {
  return destination.checkpoint_file().concat(".new");
}

/// Says that all members' next states are whole, while they take their names.
Path agreement(const Destination& destination) {
  return destination.checkpoint_file().concat(".agreed");
}

/// Gives this member's next state its name, and waits for the others to have done so.
void commit(const Destination& destination, Team& team) {
  if (std::filesystem::exists(next_state(destination)))
    publish(next_state(destination), destination.checkpoint_file());
  team.meet();
  std::filesystem::remove(agreement(destination));
  team.meet();
}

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
    refuse_checkpoint(destination, error.what());
  }
}

}  // namespace

void refuse_checkpoint(const Destination& destination, const std::string& reason) {
  refuse("cannot resume from the checkpoint {}: {}. To start over, delete that folder",
         destination.job_folder().string(), reason);
}

void save_checkpoint(const Destination& destination, RunRecord record, Team& team,
                     const SavedState& state) {
  {
    Archive archive(next_state(destination), Archive::Mode::save);
    archive(record.version, record.backend, record.shard, record.identity);
    state(archive);
    archive.seal();
  }
  if (team.size > 1) {
    sync_to_disk(next_state(destination));
    team.meet();
    SystemFile(agreement(destination), SystemFile::Mode::write).sync();
  }
  commit(destination, team);
}

void settle_checkpoint(const Destination& destination, Team& team) {
  if (team.any(std::filesystem::exists(agreement(destination)))) commit(destination, team);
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
