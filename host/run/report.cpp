#include "host/run/report.hpp"

#include <algorithm>
#include <cstdio>

#include "host/core/seal.hpp"
#include "host/core/stopwatch.hpp"
#include "host/core/text.hpp"
#include "host/io/repack.hpp"

namespace kiln {

void print_facts(const Facts& facts) {
  std::size_t width = 0;
  for (const auto& [label, text] : facts) width = std::max(width, label.size());
  std::string lines;
  for (const auto& [label, text] : facts) lines += fmt::format("{:{}}  {}\n", label, width, text);
  (void)std::fputs(lines.c_str(), stdout);
  (void)std::fflush(stdout);
}

Facts complete(Part& part, RunRecord& record, const Finish& finish, Destination& destination) {
  constexpr std::size_t failures_shown = 10;
  const Stopwatch finishing;
  Outcome outcome;
  part.settle_axes();
  if (record.shard.whole()) {
    outcome = finish(part.file(), [&](const Path& name) { return destination.unfinished(name); });
  } else {
    part.write_journal();
  }
  for (const Failure& failure :
       std::span(record.failures).first(std::min(record.failures.size(), failures_shown))) {
    outcome.warnings.push_back(fmt::format("item {} failed: {}", failure.item, failure.reason));
  }
  if (record.failures.size() > failures_shown) {
    outcome.warnings.push_back(
        fmt::format("{} items failed in all; /failures lists them", record.failures.size()));
  }
  record.status = outcome.warnings.empty() ? ExitStatus::done : ExitStatus::needs_attention;
  std::ranges::copy(destination.finish_side_files(record.failures),
                    std::back_inserter(record.side_file_marks));
  record.wall_seconds += finishing.seconds();
  write_record(part.file(), record);
  const bool wasteful = record.shard.whole() && has_dead_space(part.file());
  part.close();
  const Path finished = wasteful ? destination.new_part() : part.path();
  if (wasteful) repack(part.path(), finished);
  if (!record.shard.whole()) seal_file(SystemFile(part.path(), SystemFile::Mode::write));
  destination.publish(finished);

  Facts facts = outcome.facts;
  facts.emplace_back(
      "time", fmt::format("{}, with {} of computing on {}", format_duration(record.wall_seconds),
                          format_duration(record.compute_seconds), record.device));
  const auto bytes = static_cast<double>(std::filesystem::file_size(destination.result()));
  facts.emplace_back(record.shard.whole() ? "result" : record.shard.description(),
                     fmt::format("{} ({})", destination.result().string(), format_bytes(bytes)));
  for (const std::string& warning : outcome.warnings) facts.emplace_back("attention", warning);
  return facts;
}

ExitStatus report_finished(const Destination& destination, const RunRecord& record) {
  print_facts({{"done", fmt::format("{} already holds the result of this config and these inputs; "
                                    "--overwrite computes it again",
                                    destination.result().string())}});
  return record.status;
}

}  // namespace kiln
