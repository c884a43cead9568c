#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "host/wave/imaging.hpp"
#include "host/wave/model.hpp"
#include "host/wave/survey.hpp"
#include "host/wave/wavelet.hpp"

namespace kiln::wave {

struct Timing {
  double duration = 0;
  double step = 0;
  double sample_interval = 0;
  std::int64_t samples = 0;  ///< From time 0 up to the duration.
  bool correction = true;    ///< For the time step's dispersion.
};

struct Snapshots {
  std::vector<double> times;  ///< Rising.
  SnapshotGrid grid;
};

/// A config, read and checked.
struct Settings {
  Purpose purpose = Purpose::forward;
  Medium medium;
  Wavelet wavelet;
  Survey survey;
  Timing timing;
  Snapshots snapshots;
  std::unique_ptr<Observed> observed;  ///< Null in a forward run.
  Imaging imaging;
  bool write_traces = true;
  int slabs = 1;  ///< That a shot is cut into, one for each rank.
  std::optional<int> steps_per_pass;
};

Settings read_settings(const Setting& config);

/// Whether `output.arrays` keeps one of the task's bulk arrays.
bool keeps(const Setting& config, const std::string& array);

}  // namespace kiln::wave
