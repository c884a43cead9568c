#pragma once

#include "host/io/audio_file.hpp"

namespace kiln {

/// Refuses a file of which libsndfile would read only a part, without an error: one that was cut
/// short, one whose header was never finished, or a chain of Ogg streams. The file must be at its
/// first sample.
void require_whole(const SoundFile& file, const Path& path);

}  // namespace kiln
