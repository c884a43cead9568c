#include "host/run/ranks.hpp"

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
