#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "host/io/hdf5.hpp"

namespace kiln {

/// An array of one item's own shape, alone in its group with its numbered axes:
/// /labels/7/label[y, x].
struct ItemArray {
  std::string path;
  ElementType type = ElementType::float32;
  std::vector<std::string> axes;  ///< Names, slowest first.
  Shape shape;
  /// If not zero, it is deflated in chunks of this length along the first axis.
  std::int64_t chunk_rows = 0;
  std::vector<std::pair<std::string, double>> attributes;
  /// So many of the last axes have no values, where those would outweigh the array.
  std::size_t bare_axes = 0;
};

/// All chunks of an ItemArray, in order, as zlib streams. The last is padded to the others' size.
using DeflatedChunks = std::vector<std::vector<std::byte>>;

hdf5::Dataset create_item_array(const hdf5::File& file, const ItemArray& array);
ItemArray describe_item_array(const std::string& path, const hdf5::Dataset& dataset);

void write_chunks(const hdf5::Dataset& dataset, const ItemArray& array,
                  const DeflatedChunks& chunks);
DeflatedChunks read_chunks(const hdf5::Dataset& dataset, const ItemArray& array);

}  // namespace kiln
