#include <mpi.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <functional>
#include <thread>
#include <vector>

#include "host/core/stopwatch.hpp"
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

/// Its waits keep an ear on the other ranks, so that one which has failed never leaves it hanging.
class MpiTeam final : public Team {
 public:
  MpiTeam(int rank, int members, std::function<bool()> any_failed)
      : any_failed_(std::move(any_failed)) {
    member = rank % members;
    size = members;
    MPI_Comm_split(MPI_COMM_WORLD, rank / members, member, &members_);
  }

  std::int64_t least(std::int64_t value) override {
    least_ = value;
    MPI_Iallreduce(MPI_IN_PLACE, &least_, 1, MPI_INT64_T, MPI_MIN, members_,
                   &requests_.emplace_back());
    wait();
    return least_;
  }

  void trade(const std::array<Trade, 2>& trades) override {
    constexpr std::size_t longest_message = std::size_t{1} << 30;
    const auto post = [&](auto start, auto bytes, int neighbour) {
      for (std::size_t at = 0; at < bytes.size(); at += longest_message) {
        start(bytes.data() + at, static_cast<int>(std::min(longest_message, bytes.size() - at)),
              MPI_BYTE, neighbour, 0, members_, &requests_.emplace_back());
      }
    };
    for (int side = 0; side < 2; ++side) {
      post(MPI_Irecv, trades[side].incoming, member - 1 + 2 * side);
      post(MPI_Isend, trades[side].outgoing, member - 1 + 2 * side);
    }
    wait();
  }

 private:
  void wait() {
    constexpr double patience_seconds = 0.05;
    for (Stopwatch waiting;; std::this_thread::yield()) {
      int done = 0;
      MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &done, MPI_STATUSES_IGNORE);
      if (done != 0) return requests_.clear();
      if (waiting.seconds() < patience_seconds) continue;
      if (any_failed_()) throw Abandoned();
      waiting.restart();
    }
  }

  std::function<bool()> any_failed_;
  MPI_Comm members_ = MPI_COMM_NULL;
  std::vector<MPI_Request> requests_;
  std::int64_t least_ = 0;
};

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

  bool interrupted() override { return hears_of(ExitStatus::stopped); }

  std::unique_ptr<Team> form_team(int size) override {
    if (size == 1) return Ranks::form_team(size);
    return std::make_unique<MpiTeam>(index, size,
                                     [this] { return hears_of(ExitStatus::bad_input); });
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

  /// Whether a rank has ended this stage with that status, or a graver one.
  bool hears_of(ExitStatus status) {
    vote(true, std::nullopt);
    return last_.ballot / count >= gravity(status);
  }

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
