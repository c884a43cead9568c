#pragma once

#include <functional>
#include <string>

#include "host/run/destination.hpp"
#include "host/run/record.hpp"

// The file that holds a checkpoint's state. It begins with all that must be the same for a run to
// go on to the same bits.
namespace kiln {

using SavedState = std::function<void(Archive&)>;

/// Replaces the destination's checkpoint, at one stroke.
void save_checkpoint(const Destination& destination, RunRecord record, const SavedState& state);

/// Refuses a checkpoint that is damaged, or of another job or backend.
void restore_checkpoint(const Destination& destination, const RunRecord& record,
                        const SavedState& state);

/// Refuses a checkpoint that is damaged or of another job, and returns the backend that it needs.
std::string inspect_checkpoint(const Destination& destination, const RunRecord& record);

}  // namespace kiln
