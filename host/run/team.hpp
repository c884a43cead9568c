#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace kiln {

/// The processes that share each of a shard's items, in a line. This class is a team of one. All
/// members must make the same calls in the same order, and from the batch loop's thread.
class Team {
 public:
  /// What goes to one neighbour, and the room for what comes back.
  struct Trade {
    std::span<const std::byte> outgoing;
    std::span<std::byte> incoming;
  };

  virtual ~Team() = default;

  /// The least of the members' values.
  virtual std::int64_t least(std::int64_t value) { return value; }
  /// With the member before this one, and with the one after. Waits for both.
  virtual void trade(const std::array<Trade, 2>& /*trades*/) {}

  bool any(bool condition) { return least(condition ? 0 : 1) == 0; }
  /// Waits for all members.
  void meet() { least(0); }

  int member = 0;
  int size = 1;
};

}  // namespace kiln
