#pragma once

#include <string>
#include <vector>

#include "host/core/archive.hpp"
#include "host/mc/model.hpp"

namespace kiln::mc {

/// What warm-up finds, and sampling keeps fixed.
struct Tuning {
  Stride stride{};
  std::vector<double> factor;  ///< The metric's Cholesky factor: its lower triangle, row by row.

  void state(Archive& archive) { archive(stride, factor); }
};

/// Unconstrained starts, as [row][dimension], with NaN for what is to be drawn at random. There is
/// a row for each chain, or fewer that the chains take in turn.
struct Starts {
  std::vector<double> positions;
  std::string key;  ///< Of the setting that gave them, if one did.
  bool one_each = false;
};

struct HistogramSettings {
  std::string name;
  std::vector<int> values;  ///< One or two places among a draw's.
  Histogram bins{};

  int size() const { return bins.axes[0].bins * (values.size() > 1 ? bins.axes[1].bins : 1); }
};

struct SampleSettings {
  explicit SampleSettings(const Setting& config);

  bool hamiltonian() const { return model.layout.has_gradient; }
  bool short_steps() const { return !hamiltonian() && model.layout.values <= 3 && rows == 0; }
  int scalar_bytes() const { return single ? sizeof(float) : sizeof(double); }
  int total_bins() const;

  std::uint64_t seed;
  Model model;
  bool single = false;
  bool dense_metric = true;
  std::int64_t chains = 0;
  std::int64_t chains_per_start = 1;
  std::int64_t stored_chains = 0;
  std::int64_t pilot_chains = 0;  ///< 0 if nothing is adapted.
  std::int64_t warmup = 0;
  std::int64_t burn_in = 0;
  std::int64_t draws = 0;
  std::int64_t thin = 1;
  std::int64_t first_step = 0;  ///< Above 0 in a run that continues another.
  double target_acceptance = 0;
  double rows = 0;  ///< Of the longest sum that a team can share.
  int team = 1;     ///< Threads for each chain on a GPU.
  Tuning tuning;    ///< Before any adaptation.
  Starts starts;
  std::vector<HistogramSettings> histograms;
  std::vector<std::string> kept;  ///< The groups whose draws are stored.
};

/// From `sampler.initial`.
Starts read_initial(const Setting& initial, const Model& model, std::int64_t chains);

/// Takes the chains, the tuning and the step count from `sampler.continue_from`.
void read_earlier_run(const Setting& file, SampleSettings& settings);

}  // namespace kiln::mc
