#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "host/core/error.hpp"
#include "host/run/team.hpp"

namespace kiln {

#ifdef KILN_WITH_MPI
inline constexpr bool mpi_built_in = true;
#else
inline constexpr bool mpi_built_in = false;
#endif

/// How a stage of a run ended: with the status to exit with, or with nothing, to go on.
using Verdict = std::optional<ExitStatus>;

/// Ends a wait for a team's member, because some rank has failed. That rank has the message.
class Abandoned : public std::exception {};

/// The processes that run one job. This class is a lone process; MPI overrides it.
class Ranks {
 public:
  virtual ~Ranks() = default;

  /// Starts MPI if mpirun or srun launched several processes.
  static std::unique_ptr<Ranks> start();

  /// Runs a stage, and waits for all ranks to end it. They all get the gravest verdict. An
  /// exception is a verdict too, and one rank prints its message.
  Verdict together(const std::function<Verdict()>& stage);

  /// Whether another rank has failed or stopped in this stage. Does not wait.
  virtual bool interrupted() { return false; }
  virtual bool all_equal(std::uint64_t /*value*/) { return true; }
  /// Divides the ranks into teams of consecutive ones, and returns this rank's. All must call it.
  virtual std::unique_ptr<Team> form_team(int /*size*/) { return std::make_unique<Team>(); }

  int index = 0;
  int count = 1;
  int local_index = 0;  ///< Among the ranks on this machine.
  int local_count = 1;
  std::optional<int> cpus;  ///< This rank's share of the CPUs that those ranks may use.

 protected:
  struct Agreement {
    Verdict verdict;
    int rank;  ///< The lowest that gave it.
  };

  virtual Agreement agree(Verdict verdict) { return {verdict, 0}; }
};

std::unique_ptr<Ranks> start_mpi();

}  // namespace kiln
