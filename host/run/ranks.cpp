#include "host/run/ranks.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>

#include "host/core/log.hpp"

namespace kiln {
namespace {

/// How many processes the launcher says it started.
long launched_processes() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* value = std::getenv(name)) return std::strtol(value, nullptr, 10);
  }
  return 1;
}

}  // namespace

std::unique_ptr<Ranks> Ranks::start() {
  const long launched = launched_processes();
  if (launched <= 1) return std::make_unique<Ranks>();
#ifdef KILN_WITH_MPI
  // Without a process manager to talk to, MPI aborts before it can return an error.
  if (std::getenv("SLURM_STEP_NUM_TASKS") != nullptr &&
      std::ranges::none_of(std::array{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK"},
                           [](const char* name) { return std::getenv(name) != nullptr; })) {
    refuse(
        "srun launched {} processes without MPI. Pass it --mpi=pmix (`srun --mpi=list` shows the "
        "choices), or give each process its own --shard",
        launched);
  }
  auto ranks = start_mpi();
  if (ranks->count == launched) return ranks;
  refuse(
      "{} processes were launched, but MPI joined only {}. Use srun --mpi=pmix, or the mpirun of "
      "the MPI that "
      "Kiln was built with",
      launched, ranks->count);
#else
  refuse("{} processes were launched, but this build has no MPI. Give each its own --shard",
         launched);
#endif
}

Verdict Ranks::together(const std::function<Verdict()>& stage) {
  Verdict own;
  std::string message;
  try {
    own = stage();
  } catch (const Abandoned&) {
    own = ExitStatus::stopped;
  } catch (const std::exception& error) {
    own = status_of(error);
    message = describe(error);
  }
  const Agreement agreement = agree(own);
  if (agreement.rank == index && !message.empty()) {
    log::error(count > 1 ? fmt::format("rank {}: {}", index, message) : message);
  }
  return agreement.verdict;
}

}  // namespace kiln
