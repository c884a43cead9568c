#include "host/run/shard.hpp"

#include <sstream>

#include "host/core/error.hpp"

namespace kiln {
namespace {

constexpr std::int64_t max_shards = 1'000'000;

/// ⌈items · index / count⌉ without overflow. Where there are fewer items than shards, shard 0 has
/// one.
std::int64_t boundary(std::int64_t items, std::int64_t index, std::int64_t count) {
  return items / count * index + (items % count * index + count - 1) / count;
}

}  // namespace

Shard Shard::parse(const std::string& text) {
  std::istringstream stream(text);
  Shard shard;
  char slash = 0;
  stream >> shard.index >> slash >> shard.count;
  if (stream.fail() || !stream.eof() || slash != '/' || shard.index < 0 ||
      shard.index >= shard.count || shard.count > max_shards) {
    refuse("--shard {}: must be I/N, with I from 0 to N - 1 and N at most {}", text, max_shards);
  }
  return shard;
}

std::int64_t Shard::first_item(std::int64_t items) const {
  return whole() ? 0 : boundary(items, index, count);
}

std::int64_t Shard::end_item(std::int64_t items) const {
  return whole() ? items : boundary(items, index + 1, count);
}

std::string Shard::label() const { return fmt::format("{}-of-{}", index, count); }

std::string Shard::description() const {
  return whole() ? "the whole job" : fmt::format("shard {}/{}", index, count);
}

}  // namespace kiln
