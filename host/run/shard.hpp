#pragma once

#include <cstdint>
#include <string>

namespace kiln {

/// One of several even, consecutive shares of a job's items.
struct Shard {
  std::int64_t index = 0;
  std::int64_t count = 0;  ///< Zero for the whole job, whose result is finished and needs no merge.

  /// From "I/N".
  static Shard parse(const std::string& text);

  bool whole() const { return count == 0; }
  std::int64_t first_item(std::int64_t items) const;
  std::int64_t end_item(std::int64_t items) const;
  /// For file names: "2-of-8".
  std::string label() const;
  /// For messages: "shard 2/8" or "the whole job".
  std::string description() const;

  bool operator==(const Shard&) const = default;
};

}  // namespace kiln
