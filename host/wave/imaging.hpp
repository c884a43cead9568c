#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "host/core/large_vector.hpp"
#include "host/wave/observed.hpp"
#include "host/wave/survey.hpp"

// The settings of gradients and migration.
namespace kiln::wave {

enum class Purpose : std::uint8_t { forward, gradient, migrate };

Purpose read_purpose(const Setting& config);

/// Factors on the differences between modelled and observed samples.
struct Weights {
  LargeVector<float> values;              ///< Empty if they are all 1.
  std::array<std::int64_t, 3> strides{};  ///< Zero along an axis that they are repeated along.

  float at(std::int64_t shot, std::int64_t receiver, std::int64_t time) const {
    return values.empty() ? 1
                          : values[shot * strides[0] + receiver * strides[1] + time * strides[2]];
  }
};

struct Imaging {
  Weights weights;
  bool subtract_modelled = true;
  std::string forward_field;  ///< "auto", "store" or "recompute".
};

/// The [imaging] table and `observed.weights`, for traces of that many samples.
Imaging read_imaging(const Setting& config, Purpose purpose, const Observed& observed,
                     std::int64_t samples);

/// Refuses a survey that is not the one that was observed, and names the first difference.
void check_geometry(const Setting& config, const Survey& survey, const Observed& observed,
                    const Grid& grid);

}  // namespace kiln::wave
