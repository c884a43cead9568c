#include "cuda/mc/sessions.hpp"
#include "cuda/runtime/check.hpp"

namespace kiln::mc {
namespace {

constexpr int threads = 128;

// One thread a session. Its hits of each tier are counted in shared memory, a bank to a thread,
// since registers cannot be indexed.
__global__ void __launch_bounds__(threads)
    play(SessionRules rules, SessionTable table, DoubleWord base, int first_row, int count) {
  extern __shared__ int tier_counts[];
  const int index = static_cast<int>(blockIdx.x * threads + threadIdx.x);
  if (index >= count) return;
  const int row = first_row + index;
  int* own = tier_counts + threadIdx.x;
  for (int tier = 0; tier < rules.tiers; ++tier) own[tier * threads] = 0;
  table.store(row, rules,
              play_session<1>(rules, base + row, [&](Word tier) { ++own[tier * threads]; }));
  for (int tier = 0; tier < rules.tiers; ++tier)
    table.tier_counts[row * rules.tiers + tier] = own[tier * threads];
}

}  // namespace

void launch_play(const SessionRules& rules, const SessionTable& table, DoubleWord base,
                 int first_row, int count, cudaStream_t stream) {
  play<<<divide_up(count, threads), threads, rules.tiers * threads * sizeof(int), stream>>>(
      rules, table, base, first_row, count);
  cuda::check(cudaGetLastError());
}

}  // namespace kiln::mc
