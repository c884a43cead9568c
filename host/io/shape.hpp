#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

namespace kiln {

/// Lengths of an array's axes, slowest first.
using Shape = std::vector<std::int64_t>;

inline std::int64_t element_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<>());
}

/// For shapes that have not been checked yet, and may overflow an integer.
inline double unchecked_count(const Shape& shape) {
  double count = 1;
  for (const std::int64_t length : shape) count *= static_cast<double>(length);
  return count;
}

/// A rectangular part of an array.
struct Box {
  Shape start;
  Shape count;

  static Box whole(const Shape& shape) { return {Shape(shape.size(), 0), shape}; }
};

/// Calls `visit` on consecutive parts of the box that hold at most `most` elements each.
inline void for_each_slab(Box box, std::int64_t most, const std::function<void(const Box&)>& visit,
                          std::size_t axis = 0) {
  const std::int64_t size = element_count(box.count);
  if (size <= most) return size > 0 ? visit(box) : void();
  const std::int64_t end = box.start[axis] + box.count[axis];
  const std::int64_t step = std::max<std::int64_t>(1, most / (size / box.count[axis]));
  for (; box.start[axis] < end; box.start[axis] += step) {
    box.count[axis] = std::min(step, end - box.start[axis]);
    for_each_slab(box, most, visit, axis + 1);
  }
}

enum class ElementType : std::uint8_t {
  int8,
  uint8,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  float32,
  float64,
  text
};

/// The C++ type of each ElementType, in the same order.
using ElementTypes =
    std::tuple<std::int8_t, std::uint8_t, std::uint16_t, std::int32_t, std::uint32_t, std::int64_t,
               std::uint64_t, float, double, std::string>;

template <class T, std::size_t Index = 0>
constexpr ElementType element_type() {
  if constexpr (std::is_same_v<T, std::tuple_element_t<Index, ElementTypes>>) {
    return static_cast<ElementType>(Index);
  } else {
    return element_type<T, Index + 1>();
  }
}

}  // namespace kiln
