#pragma once

#include <cstdint>
#include <vector>

#include "cuda/maths/wave_points.hpp"
#include "host/wave/model.hpp"
#include "host/wave/storage.hpp"

namespace kiln::wave {

/// A position in the model as Kaiser-windowed sinc weights (Hicks 2002). On a node, that node
/// alone.
GridPoint locate(const Grid& grid, const Position& position);

/// The host's copy of an Injection.
struct InjectionMatrix {
  std::vector<std::int64_t> nodes;
  std::vector<std::int64_t> first_tap;
  std::vector<InjectionTap> taps;
  NodeBox bounds{};
};

/// The transpose of sampling at these points, times what the update multiplies a Laplacian by. A
/// slab gets the taps on its own planes and on its halos.
InjectionMatrix make_injection(const Medium& medium, double time_step, const Storage& storage,
                               const std::vector<GridPoint>& points);

/// The most that the matrix takes for that many points.
double injection_bytes(const Storage& storage, std::int64_t points);

}  // namespace kiln::wave
