#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <string>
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

enum class ElementType : std::uint8_t { uint8, int32, int64, uint64, float32, float64, text };

template <class T>
constexpr ElementType element_type() {
  if constexpr (std::is_same_v<T, std::uint8_t>) return ElementType::uint8;
  else if constexpr (std::is_same_v<T, std::int32_t>) return ElementType::int32;
  else if constexpr (std::is_same_v<T, std::int64_t>) return ElementType::int64;
  else if constexpr (std::is_same_v<T, std::uint64_t>) return ElementType::uint64;
  else if constexpr (std::is_same_v<T, float>) return ElementType::float32;
  else if constexpr (std::is_same_v<T, double>) return ElementType::float64;
  else {
    static_assert(std::is_same_v<T, std::string>);
    return ElementType::text;
  }
}

}  // namespace kiln
