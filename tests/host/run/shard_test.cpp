#include "host/run/shard.hpp"

#include "support/catch.hpp"

namespace kiln {

TEST_CASE("shards divide any number of items evenly and without gaps") {
  const std::int64_t items = GENERATE(1, 2, 10, 997, std::int64_t{1} << 62);
  const std::int64_t count = GENERATE(1, 3, 16, 1000);
  std::int64_t next = 0;
  for (std::int64_t index = 0; index < count; ++index) {
    const Shard shard{index, count};
    REQUIRE(shard.first_item(items) == next);
    const std::int64_t extra = shard.end_item(items) - next - items / count;
    REQUIRE((extra == 0 || extra == 1));
    next = shard.end_item(items);
  }
  CHECK(next == items);
}

TEST_CASE("a shard is I/N with I below N") {
  CHECK(Shard::parse("2/8") == Shard{2, 8});
  for (const char* text : {"", "2", "8/8", "-1/8", "0/0", "1/2/3", "1/2x", "/4", "1.5/4"}) {
    CHECK(testing::has(testing::refusal([&] { Shard::parse(text); }), "I/N"));
  }
}

}  // namespace kiln
