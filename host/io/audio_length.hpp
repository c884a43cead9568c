#pragma once

#include <memory>

#include "host/io/audio_file.hpp"

namespace kiln {

/// Opens a file for reading, so that no guess of the library's at its length cuts it off.
std::unique_ptr<SoundFile> open_to_the_end(const Path& path);

/// Refuses a file of which libsndfile would read only a part, without an error: one that was cut
/// short, one whose header was never finished, or several streams joined. The file must be at its
/// first sample.
void require_whole(const SoundFile& file);

}  // namespace kiln
