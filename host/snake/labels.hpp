#pragma once

#include <cstdint>
#include <vector>

#include "host/io/item_array.hpp"
#include "host/snake/objects.hpp"

namespace kiln::snake {

/// Of the pixels that bear one label.
struct Statistics {
  std::int64_t area = 0;
  double x_sum = 0;  ///< Of pixel centres.
  double y_sum = 0;
  double mean = 0;
  double scatter = 0;  ///< The sum of squares about the mean.

  void add(const Statistics& other);
};

/// A pixel with data bears the label of the innermost object that holds it.
struct Labelling {
  std::vector<Statistics> statistics;  ///< For each object.
  DeflatedChunks chunks;               ///< Of the label image, if it is wanted.
};

/// Labels are bytes where that is enough for the most objects that the method allows.
ElementType label_type(const Method& method);
ItemArray label_array(std::int64_t image, const Bounds& size, const Method& method);

/// `array` is null if only the statistics are wanted.
Labelling label_pixels(const Picture& picture, const std::vector<Object>& objects,
                       const ItemArray* array);

}  // namespace kiln::snake
