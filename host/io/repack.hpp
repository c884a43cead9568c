#pragma once

#include "host/io/hdf5.hpp"

namespace kiln {

/// Whether removed arrays have left much of the file unused. HDF5 forgets that when it closes it.
bool has_dead_space(const hdf5::File& file);

/// Copies a closed file of labelled arrays, without its dead space.
void repack(const Path& path, const Path& copy);

}  // namespace kiln
