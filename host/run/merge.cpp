#include "host/run/merge.hpp"

#include <algorithm>
#include <map>

#include "host/core/config.hpp"
#include "host/core/parallel.hpp"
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

/// Finds the keys that name side files.
void find_keys(const Setting& setting, const std::vector<Path>& side_files,
               std::map<std::string, Path>& found) {
  if (setting.is_table()) {
    for (const std::string& name : setting.names()) find_keys(setting[name], side_files, found);
  } else if (setting.is_text() && std::ranges::count(side_files, Path(setting.text())) > 0) {
    found[setting.key()] = setting.text();
  }
}

/// The shards' config, with the side files where the options put them.
Config redirect_side_files(const Tool& tool, const Identity& identity,
                           const MergeOptions& options) {
  const Config recorded(identity.config, options.shards[0]);
  tool.read_finish(recorded.root());
  std::map<std::string, Path> side_files;
  find_keys(recorded.root(), recorded.side_files(), side_files);

  Config config(identity.config, options.shards[0]);
  for (const std::string& assignment : options.sets) {
    const std::string key(trim(std::string_view(assignment).substr(0, assignment.find('='))));
    if (side_files.erase(key) == 0) {
      refuse("--set {}: a merge can only give another path to a side file that it writes", key);
    }
    config.set(assignment);
  }
  for (const auto& [key, path] : side_files) {
    if (!std::filesystem::is_directory(path.parent_path())) {
      refuse(
          "cannot write {}: there is no such folder here. Pass --set {}={} to write it elsewhere",
          path.string(), key, path.filename().string());
    }
  }
  return config;
}

}  // namespace

ShardSet::ShardSet(const std::vector<Path>& files) {
  std::map<std::int64_t, Path> by_index;
  std::vector<RunRecord> records(files.size());
  parallel_for(std::ssize(files), 1,
               [&](std::int64_t i, std::int64_t) { records[i] = read_record(files[i]); });
  for (std::size_t i = 0; i < files.size(); ++i) {
    const Path& file = files[i];
    const RunRecord& shard = records[i];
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
      std::ranges::copy(shard.side_file_marks, std::back_inserter(record_.side_file_marks));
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

  const Config config = redirect_side_files(*tool, identity, options);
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
