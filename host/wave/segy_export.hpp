#pragma once

#include "host/io/hdf5.hpp"
#include "host/wave/settings.hpp"

namespace kiln::wave {

/// Refuses, before anything is computed, traces that SEG-Y cannot hold.
void check_segy_fits(const Setting& segy, const Settings& settings);

/// Writes a result's traces shot by shot. A shot's source position is the mean of its sources'.
void export_segy(const hdf5::File& result, const Path& path);

}  // namespace kiln::wave
