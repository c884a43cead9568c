#include <mpi.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include "host/run/ranks.hpp"

namespace kiln {
namespace {

/// From the mildest to the gravest.
constexpr std::array<Verdict, 6> verdicts{
    std::nullopt,        ExitStatus::done,      ExitStatus::needs_attention,
    ExitStatus::stopped, ExitStatus::bad_input, ExitStatus::failed};

int gravity(Verdict verdict) {
  return static_cast<int>(std::ranges::find(verdicts, verdict) - verdicts.begin());
}

/// Ranks keep voting, in rounds that never block: whether they are still busy, and their verdict.
/// A busy rank thus hears of a failure within a few slices of work, and a stage ends for all in the
/// first round in which none is busy. MPI's own errors end the job, which is its default.
class MpiRanks final : public Ranks {
 public:
  MpiRanks() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &index);
    MPI_Comm_size(MPI_COMM_WORLD, &count);

    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, index, MPI_INFO_NULL, &machine);
    int local_count = 0;
    MPI_Comm_rank(machine, &local_index);
    MPI_Comm_size(machine, &local_count);
    cpu_set_t usable{};
    sched_getaffinity(0, sizeof usable, &usable);
    MPI_Allreduce(MPI_IN_PLACE, &usable, sizeof usable, MPI_BYTE, MPI_BOR, machine);
    cpus = std::max(1, CPU_COUNT(&usable) / local_count);
    MPI_Comm_free(&machine);
  }
  MpiRanks(const MpiRanks&) = delete;
  MpiRanks& operator=(const MpiRanks&) = delete;
  ~MpiRanks() override { MPI_Finalize(); }

  bool interrupted() override {
    vote(true, std::nullopt);
    return last_.ballot / count >= gravity(ExitStatus::stopped);
  }

  bool all_equal(std::uint64_t value) override {
    std::array<std::uint64_t, 2> bits{value, ~value};
    MPI_Allreduce(MPI_IN_PLACE, bits.data(), 2, MPI_UINT64_T, MPI_BOR, MPI_COMM_WORLD);
    return (bits[0] & bits[1]) == 0;
  }

 protected:
  Agreement agree(Verdict verdict) override {
    while (!vote(false, verdict) || last_.busy != 0)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    const int ballot = std::exchange(last_, {}).ballot;
    return {verdicts.at(ballot / count), count - 1 - ballot % count};
  }

 private:
  struct Round {
    int busy = 0;
    int ballot = 0;  ///< Largest for the gravest verdict, and then for the lowest rank.
  };

  /// Joins a round if none is open, and returns whether the open one has ended.
  bool vote(bool busy, Verdict verdict) {
    if (request_ == MPI_REQUEST_NULL) {
      open_ = {busy ? 1 : 0, gravity(verdict) * count + (count - 1 - index)};
      MPI_Iallreduce(MPI_IN_PLACE, &open_, 2, MPI_INT, MPI_MAX, MPI_COMM_WORLD, &request_);
    }
    // A round moves on only inside MPI calls, by about one exchange in each.
    constexpr int tries = 64;
    int ended = 0;
    for (int i = 0; i < tries && ended == 0; ++i) MPI_Test(&request_, &ended, MPI_STATUS_IGNORE);
    if (ended != 0) last_ = open_;
    return ended != 0;
  }

  MPI_Request request_ = MPI_REQUEST_NULL;
  Round open_;
  Round last_;
};

}  // namespace

std::unique_ptr<Ranks> start_mpi() { return std::make_unique<MpiRanks>(); }

}  // namespace kiln
