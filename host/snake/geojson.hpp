#pragma once

#include "host/io/hdf5.hpp"

namespace kiln::snake {

/// A feature for each object of a result, with its holes cut out, in its image's map coordinates.
void export_geojson(const hdf5::File& result, const Path& path);

}  // namespace kiln::snake
