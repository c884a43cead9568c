#include "host/wave/strategy.hpp"

#include <algorithm>

#include "host/core/machine.hpp"
#include "host/wave/imaging_shot.hpp"

namespace kiln::wave {
namespace {

/// The windows and run-up planes of two-step passes overlap, which costs more than it saves on a
/// smaller grid.
bool two_steps_pay(const Grid& grid) {
  constexpr std::int64_t least_nodes = 7'000'000;
  constexpr std::int64_t least_nodes_with_cpml = 40'000'000;
  constexpr int least_edge = 96;
  return grid.padded_size() >= (grid.sponge ? least_nodes : least_nodes_with_cpml) &&
         std::ranges::min(grid.sponge ? grid.padded_nodes() : grid.nodes) >= least_edge;
}

/// What may be taken for speed alone. The host's memory has other users.
double spare_bytes(const Backend& backend) {
  const double free = backend.gpu ? 0.9 * static_cast<double>(backend.free_gpu_bytes)
                                  : 0.5 * static_cast<double>(available_memory());
  return free / backend.sharers;
}

}  // namespace

bool can_take_two_steps(const cuda::Device& gpu) {
  return gpu.capability >= 90 && gpu.capability < 110;
}

Strategy::Strategy(const Settings& settings, const Schedule& schedule, const Backend& backend)
    : settings_(settings), schedule_(schedule), on_gpu_(backend.gpu.has_value()) {
  const double spare = spare_bytes(backend);
  if (settings.purpose != Purpose::forward) {
    const std::string& wanted = settings.imaging.forward_field;
    segment_samples = History::all_samples(schedule);
    if (wanted == "recompute" || (wanted == "auto" && engine_bytes() > spare))
      segment_samples = History::leanest_segment(schedule, storage(0));
  }
  if (!backend.gpu || !can_take_two_steps(*backend.gpu) || settings.slabs > 1) return;
  two_steps = settings.steps_per_pass.value_or(two_steps_pay(settings.medium.grid) ? 2 : 1) == 2;
  if (!settings.steps_per_pass && engine_bytes() > spare) two_steps = false;
}

Storage Strategy::storage(int slab) const {
  Storage storage(settings_.medium.grid, on_gpu_, slab, settings_.slabs);
  storage.two_steps = two_steps;
  return storage;
}

double Strategy::engine_bytes() const {
  double most = 0;
  for (int slab = 0; slab < settings_.slabs; ++slab)
    most = std::max(most, Solver::bytes(settings_, schedule_, storage(slab)));
  if (settings_.purpose == Purpose::forward) return most;
  return most + AdjointSolver::engine_bytes(settings_, schedule_, storage(0), segment_samples);
}

double Strategy::host_bytes() const {
  const std::int64_t sources = settings_.survey.sources_per_shot();
  const auto pulse_values = static_cast<double>(sources * schedule_.source_pulses.longest());
  // Sources are there for this shot and the next.
  const double bytes = Gather::peak_bytes(settings_, schedule_.unwarper) +
                       2 * (pulse_values * sizeof(float) + injection_bytes(storage(0), sources));
  if (settings_.purpose == Purpose::forward) return bytes;
  return bytes + AdjointSolver::host_bytes(settings_, schedule_, storage(0));
}

}  // namespace kiln::wave
