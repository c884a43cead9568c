#pragma once

#include <cstdint>
#include <vector>

#include "cuda/maths/wave_points.hpp"
#include "host/wave/model.hpp"

namespace kiln::wave {

/// A position in the model as Kaiser-windowed sinc weights (Hicks 2002). On a node, that node
/// alone.
GridPoint locate(const Grid& grid, const Position& position);

/// The host's copy of an Injection.
struct InjectionMatrix {
  std::vector<std::int64_t> nodes;
  std::vector<std::int64_t> first_tap;
  std::vector<InjectionTap> taps;
};

/// The transpose of sampling at these points, times what the update multiplies a Laplacian by.
InjectionMatrix make_injection(const Medium& medium, double time_step, const Layout& layout,
                               const std::vector<GridPoint>& points);

}  // namespace kiln::wave
