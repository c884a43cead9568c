#pragma once

#include <functional>
#include <string>

#include "host/run/destination.hpp"
#include "host/run/record.hpp"
#include "host/run/team.hpp"

// The file that holds a checkpoint's state. It begins with all that must be the same for a run to
// go on to the same bits.
namespace kiln {

using SavedState = std::function<void(Archive&)>;

/// Replaces the destination's checkpoint, at one stroke for the whole team.
void save_checkpoint(const Destination& destination, RunRecord record, Team& team,
                     const SavedState& state);

/// Completes that stroke, if a kill came in the middle of it.
void settle_checkpoint(const Destination& destination, Team& team);

[[noreturn]] void refuse_checkpoint(const Destination& destination, const std::string& reason);

/// Refuses a checkpoint that is damaged, or of another job or backend.
void restore_checkpoint(const Destination& destination, const RunRecord& record,
                        const SavedState& state);

/// Refuses a checkpoint that is damaged or of another job, and returns the backend that it needs.
std::string inspect_checkpoint(const Destination& destination, const RunRecord& record);

}  // namespace kiln
