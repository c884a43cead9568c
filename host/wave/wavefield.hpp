#pragma once

#include <cstdint>
#include <vector>

#include "host/core/archive.hpp"
#include "host/wave/engine.hpp"
#include "host/wave/model.hpp"
#include "host/wave/storage.hpp"

namespace kiln::wave {

/// The pressure at two times, the absorbing layers' memory, and the model, on one engine.
class Wavefield {
 public:
  /// `frequency` tunes the CPML.
  Wavefield(Engine& engine, const Medium& medium, const Storage& storage, double time_step,
            double frequency);

  const Layout& layout() const { return step_.layout; }
  float* pressure() const { return pressure_[0].data(); }

  void set_at_rest();

  /// Computes the next pressure on some planes. When all are done, call finish_step().
  void step_planes(NodeRange planes);
  void finish_step();
  void step();

  void state(Archive& archive);

 private:
  struct Slab {
    CpmlFace* face;
    std::array<Buffer<float>, 2> psi;  ///< The current one first.
    Buffer<float> zeta;
  };

  const float* upload_profile(const std::vector<float>& profile);
  void point_step_at_fields();
  std::vector<Buffer<float>*> changing_fields();

  Engine& engine_;
  Step step_;
  std::array<Buffer<float>, 2> pressure_;  ///< The current one first.
  Buffer<float> courant_squared_;
  std::vector<Slab> slabs_;
  std::vector<Buffer<float>> profiles_;
};

}  // namespace kiln::wave
