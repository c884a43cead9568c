#include "host/run/run.hpp"

#include <algorithm>
#include <future>

#include "host/core/config.hpp"
#include "host/core/log.hpp"
#include "host/core/machine.hpp"
#include "host/core/parallel.hpp"
#include "host/core/stopwatch.hpp"
#include "host/core/text.hpp"
#include "host/run/batch.hpp"
#include "host/run/checkpoint.hpp"
#include "host/run/merge.hpp"
#include "host/run/ranks.hpp"
#include "host/run/report.hpp"
#include "host/run/signals.hpp"

namespace kiln {
namespace {

Config read_config(const RunOptions& options) {
  constexpr std::int64_t largest = 64 << 20;
  if (SystemFile(options.config, SystemFile::Mode::read).size() > largest) {
    refuse("{} is over 64 MiB, which is too large for a config", options.config.string());
  }
  Config config(read_text(options.config), options.config);
  for (const std::string& key : options.unsets) config.unset(key);
  for (const std::string& assignment : options.sets) config.set(assignment);
  return config;
}

Path output_name(const RunOptions& options) {
  if (!options.output.empty()) return options.output;
  const std::string label = options.shard.whole() ? "" : "." + options.shard.label();
  return options.config.stem().concat(label + ".h5");
}

std::vector<FileRecord> record_files(const std::vector<Path>& paths) {
  std::vector<FileRecord> records(paths.size());
  parallel_for(std::ssize(paths), 1,
               [&](std::int64_t i, std::int64_t) { records[i] = record_file(paths[i]); });
  return records;
}

/// One process's way through a job, in stages that all ranks go through together.
class Run {
 public:
  Run(const Tool& tool, const RunOptions& options, Ranks& ranks)
      : tool_(tool), options_(options), ranks_(ranks) {}

  ExitStatus through_all_stages() {
    Verdict verdict = ranks_.together([&] { return set_up(); });
    if (!verdict) verdict = ranks_.together([&] { return claim(); });
    if (!verdict)
      verdict =
          ranks_.together([&] { return ranks_.count == 1 ? compute_alone() : compute_as_rank(); });
    if (!verdict) verdict = ranks_.together([&] { return join_ranks(); });
    if (verdict == ExitStatus::stopped && ranks_.index == 0) {
      log::note(fmt::format("stopped; the same command resumes from {}",
                            destination_->folder().string()));
    }
    return verdict.value_or(ExitStatus::done);
  }

 private:
  Verdict set_up() {
    // Starting CUDA takes as long as reading a large model, so the two overlap.
    auto starting = std::async(std::launch::async, choose_backend, options_.backend,
                               options_.device, ranks_.local_index, ranks_.local_count);
    const Config config = read_config(options_);
    job_ = tool_.read_job(config.root());
    finish_ = tool_.read_finish(config.root());
    config.refuse_unread();

    inputs_ = config.input_files();
    inputs_.push_back(options_.config);
    destination_ = std::make_unique<Destination>(
        output_name(options_), options_.shard.whole() ? config.side_files() : std::vector<Path>{},
        inputs_, options_.overwrite);
    refuse_hopeless_job();
    record_ = {.identity = {tool_.name, config.resolved(), record_files(config.input_files()),
                            std::filesystem::canonical(
                                std::filesystem::absolute(options_.config).parent_path())
                                .string()},
               .shard = options_.shard,
               .command = options_.command};

    backend_ = starting.get();
    record_.backend = backend_.name();
    record_.device = backend_.device();
    plan_ = job_->plan(backend_);
    if (!options_.check && ranks_.count % plan_.ranks_per_item != 0) {
      refuse("each {} takes {} ranks, so {}", plan_.item_name, plan_.ranks_per_item,
             options_.shard.whole()
                 ? fmt::format("start a multiple of that with mpirun or srun, and not {}",
                               ranks_.count)
                 : "--shard cannot be used: MPI shares them out");
    }
    // Ranks write their own item files, and those that are done have published them.
    if (ranks_.count == 1 && destination_->rank_shards().empty()) {
      destination_->add_item_files(plan_.item_files, options_.shard, inputs_, options_.overwrite);
    } else {
      destination_->expect_item_files(plan_.item_files);
    }
    if (options_.check && destination_->inspect(record_.identity, record_.shard)) {
      if (ranks_.index == 0) print_plan({{"done", "the output already holds this job's result"}});
      return ExitStatus::done;
    }
    require_memory("host", plan_.host_bytes, available_memory());
    require_memory("GPU", plan_.gpu_bytes, backend_.free_gpu_bytes);
    if (!options_.check) return std::nullopt;
    job_->verify(backend_);
    if (ranks_.index == 0) print_plan(inspect_checkpoints());
    return ExitStatus::done;
  }

  /// Large inputs take long to checksum, so a job that fits on neither backend is refused first.
  void refuse_hopeless_job() const {
    constexpr std::uintmax_t large = std::uintmax_t{1} << 30;
    std::uintmax_t bytes = 0;
    for (const Path& input : inputs_) bytes += std::filesystem::file_size(input);
    if (bytes < large) return;
    const double least =
        std::min(job_->plan({}).host_bytes, job_->plan({.gpu = cuda::Device{}}).host_bytes);
    require_memory("host", least, available_memory());
  }

  /// --check is often run away from the job's GPUs and ranks, so it tells what they must be.
  Facts inspect_checkpoints() const {
    std::string needs;
    RunRecord record = record_;
    if (std::filesystem::exists(destination_->checkpoint_file())) {
      needs = "--backend " + inspect_checkpoint(*destination_, record);
    }
    for (const Shard& shard : destination_->rank_shards()) {
      record.shard = shard;
      const Destination own(destination_->rank_file(shard), {}, {}, false);
      if (!own.inspect(record.identity, shard) && std::filesystem::exists(own.checkpoint_file())) {
        inspect_checkpoint(own, record);
      }
      needs = format_count(shard.count, "rank");
    }
    if (needs.empty()) return {};
    return {{"resumes", fmt::format("from {}, with {}", destination_->folder().string(), needs)}};
  }

  void print_plan(const Facts& progress) const {
    Facts facts = plan_.facts;
    const Shard& shard = options_.shard;
    facts.emplace_back("work", fmt::format("{} ({})",
                                           format_count(shard.end_item(plan_.items) -
                                                            shard.first_item(plan_.items),
                                                        plan_.item_name),
                                           shard.description()));
    facts.emplace_back("runs on", backend_.description());
    facts.emplace_back("host memory",
                       format_bytes(plan_.host_bytes + static_cast<double>(resident_memory())));
    facts.emplace_back(
        "GPU memory",
        backend_.gpu
            ? format_bytes(plan_.gpu_bytes)
            : "at least " + format_bytes(job_->plan({cuda::Device{}}).gpu_bytes) + " on a GPU");
    facts.emplace_back(
        "output", fmt::format("{} ({} of arrays in the whole job)", destination_->result().string(),
                              format_bytes(plan_.output_bytes())));
    facts.insert(facts.end(), progress.begin(), progress.end());
    print_facts(facts);
  }

  Verdict claim() {
    if (!ranks_.all_equal(
            std::hash<std::string>()(record_.identity.config + destination_->result().string()))) {
      refuse("the ranks were given different configs or outputs; MPI runs one job on all of them");
    }
    team_ = ranks_.form_team(plan_.ranks_per_item);
    if (ranks_.index > 0) return std::nullopt;
    if (const auto finished = destination_->claim(record_.identity, record_.shard)) {
      return report_finished(*destination_, *finished);
    }
    destination_->require_ranks(ranks_.count > 1 ? ranks_.count : 0);
    return std::nullopt;
  }

  /// Runs the record's shard, and returns its summary, or nothing if it was stopped.
  std::optional<Facts> compute(Destination& destination, Team& in_step) {
    const std::string share = record_.shard.whole() ? "" : record_.shard.description() + " ";
    log::note(fmt::format("running {}on {}", share, backend_.description()));
    job_->use_team(*team_);
    job_->open(backend_);
    record_.wall_seconds = since_start_.seconds();
    Batch batch(*job_, plan_, destination, record_, in_step);
    Part* part = batch.run(options_.checkpoint_seconds,
                           [&] { return stop_signalled() || ranks_.interrupted(); });
    if (part == nullptr) return std::nullopt;
    return complete(*part, record_, finish_, destination);
  }

  Verdict compute_alone() {
    const auto summary = compute(*destination_, *team_);
    if (!summary) return ExitStatus::stopped;
    Facts facts = plan_.facts;
    facts.insert(facts.end(), summary->begin(), summary->end());
    print_facts(facts);
    return record_.status;
  }

  Verdict compute_as_rank() {
    record_.shard = {ranks_.index, ranks_.count};
    Destination own(destination_->rank_file(record_.shard), {}, {}, false);
    own.add_item_files(plan_.item_files, record_.shard, inputs_, options_.overwrite);
    const bool finished = own.claim(record_.identity, record_.shard).has_value();
    Team alone;
    Team& in_step = team_->any(finished) ? alone : *team_;
    if (finished || compute(own, in_step)) return std::nullopt;
    return ExitStatus::stopped;
  }

  Verdict join_ranks() {
    if (ranks_.index > 0) return std::nullopt;
    std::vector<Path> files(ranks_.count);
    for (int rank = 0; rank < ranks_.count; ++rank) {
      files[rank] = destination_->rank_file({rank, ranks_.count});
    }
    return ShardSet(files).join(finish_, *destination_, options_.command, plan_.facts);
  }

  const Tool& tool_;
  const RunOptions& options_;
  Ranks& ranks_;
  Stopwatch since_start_;
  Backend backend_;
  std::unique_ptr<Team> team_;
  std::unique_ptr<Job> job_;
  Finish finish_;
  std::vector<Path> inputs_;
  Plan plan_;
  RunRecord record_;
  std::unique_ptr<Destination> destination_;
};

}  // namespace

ExitStatus run(const Tool& tool, const RunOptions& options) {
  if (!options.check) catch_stop_signals();
  // Processes that are given their own shards are independent, however they were launched.
  const auto ranks = options.shard.whole() ? Ranks::start() : std::make_unique<Ranks>();
  set_thread_count(
      options.threads.value_or(std::min(usable_cpus(), ranks->cpus.value_or(usable_cpus()))));
  return Run(tool, options, *ranks).through_all_stages();
}

}  // namespace kiln
