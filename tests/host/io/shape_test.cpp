#include "host/io/shape.hpp"

#include <random>

#include "support/catch.hpp"

namespace kiln {

TEST_CASE("slabs cover a box once, in storage order, and none is too large") {
  std::mt19937 random(1);
  const auto up_to = [&](int most) { return static_cast<std::int64_t>(random() % most) + 1; };
  for (int trial = 0; trial < 300; ++trial) {
    const Box box{{up_to(3), up_to(3), up_to(3)}, {up_to(7), up_to(7), up_to(7)}};
    const std::int64_t most = up_to(120);
    std::int64_t next = 0;
    for_each_slab(box, most, [&](const Box& slab) {
      std::int64_t first = 0;
      std::int64_t last = 0;
      for (int axis = 0; axis < 3; ++axis) {
        first = first * box.count[axis] + slab.start[axis] - box.start[axis];
        last = last * box.count[axis] + slab.start[axis] - box.start[axis] + slab.count[axis] - 1;
      }
      REQUIRE(element_count(slab.count) <= most);
      REQUIRE(first == next);
      next += element_count(slab.count);
      REQUIRE(last == next - 1);
    });
    REQUIRE(next == element_count(box.count));
  }
}

}  // namespace kiln
