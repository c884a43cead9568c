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
  /// False leaves the last axis without values, where they would outweigh the array.
  bool numbered = true;
};

/// All chunks of an ItemArray, in order.
using DeflatedChunks = std::vector<std::vector<std::byte>>;

/// Compresses one chunk, on any thread. The last chunk must be padded to the size of the others.
std::vector<std::byte> deflate_chunk(std::span<const std::byte> values);

hdf5::Dataset create_item_array(const hdf5::File& file, const ItemArray& array);
ItemArray describe_item_array(const std::string& path, const hdf5::Dataset& dataset);

void write_chunks(const hdf5::Dataset& dataset, const ItemArray& array,
                  const DeflatedChunks& chunks);
DeflatedChunks read_chunks(const hdf5::Dataset& dataset, const ItemArray& array);

}  // namespace kiln
