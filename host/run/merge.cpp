#include "host/run/merge.hpp"

#include <algorithm>
#include <map>

#include "host/core/config.hpp"
#include "host/core/stopwatch.hpp"
#include "host/core/text.hpp"
#include "host/run/report.hpp"

namespace kiln {
namespace {

void require_same_job(const RunRecord& record, const Path& file, const RunRecord& first,
                      const Path& first_file) {
  auto difference = first.identity.difference(record.identity);
  if (!difference && record.shard.count != first.shard.count) {
    difference =
        fmt::format("it is one of {} shards, not of {}", record.shard.count, first.shard.count);
  }
  if (!difference && record.version != first.version)
    difference = "it is from Kiln " + record.version;
  if (difference)
    refuse("{} is not from the same job as {}: {}", file.string(), first_file.string(),
           *difference);
}

void refuse_missing(const std::map<std::int64_t, Path>& found, std::int64_t count) {
  constexpr std::size_t listed = 20;
  std::vector<std::string> missing;
  for (std::int64_t index = 0; index < count && missing.size() <= listed; ++index) {
    if (!found.contains(index))
      missing.push_back(missing.size() < listed ? std::to_string(index) : "...");
  }
  if (missing.empty()) return;
  refuse("{} of {} shards missing: {}", count - std::ssize(found), count, join(missing, ", "));
}

/// Shards that ran in different places list each once.
void mention(std::string& list, const std::string& name) {
  if (list.find(name) == std::string::npos) list += ", " + name;
}

}  // namespace

ShardSet::ShardSet(const std::vector<Path>& files) {
  std::map<std::int64_t, Path> by_index;
  for (const Path& file : files) {
    const RunRecord shard = read_record(file);
    if (shard.shard.whole()) refuse("{} is a whole result, not a shard", file.string());
    if (by_index.empty()) {
      record_ = shard;
    } else {
      require_same_job(shard, file, record_, files[0]);
      mention(record_.backend, shard.backend);
      mention(record_.device, shard.device);
      record_.compute_seconds += shard.compute_seconds;
      record_.wall_seconds = std::max(record_.wall_seconds, shard.wall_seconds);
      record_.failures.insert(record_.failures.end(), shard.failures.begin(), shard.failures.end());
    }
    if (const auto [earlier, is_new] = by_index.emplace(shard.shard.index, file); !is_new) {
      refuse("{} is repeated: in {} and in {}", shard.shard.description(), earlier->second.string(),
             file.string());
    }
  }
  refuse_missing(by_index, record_.shard.count);
  for (const auto& [index, file] : by_index) files_.push_back(file);
  std::ranges::stable_sort(record_.failures, {}, &Failure::item);
  record_.shard = {};
}

ExitStatus ShardSet::join(const Finish& finish, Destination& destination,
                          const std::string& command, Facts facts) const {
  const Stopwatch joining;
  Part part(destination.new_part(), files_[0]);
  for (const Path& file : std::span(files_).subspan(1)) part.absorb_shard(file);
  RunRecord record = record_;
  record.command = command;
  record.wall_seconds += joining.seconds();
  std::ranges::move(complete(part, record, finish, destination), std::back_inserter(facts));
  print_facts(facts);
  return record.status;
}

ExitStatus merge(const std::vector<Tool>& tools, const MergeOptions& options) {
  const ShardSet shards(options.shards);
  const Identity& identity = shards.record().identity;
  const auto tool = std::ranges::find(tools, identity.tool, &Tool::name);
  if (tool == tools.end())
    refuse("the shards are from {}, which this build does not have", identity.tool);

  const Config config(identity.config, options.shards[0]);
  const Finish finish = tool->read_finish(config.root());
  std::vector<Path> inputs = options.shards;
  for (const FileRecord& input : identity.inputs) inputs.emplace_back(input.path);
  Destination destination(options.output, config.side_files(), inputs, options.overwrite);
  if (const auto finished = destination.claim(identity, {}))
    return report_finished(destination, *finished);
  return shards.join(finish, destination, options.command,
                     {{"merged", format_count(std::ssize(options.shards), "shard")}});
}

}  // namespace kiln
