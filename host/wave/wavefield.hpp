#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "host/core/archive.hpp"
#include "host/wave/engine.hpp"
#include "host/wave/model.hpp"
#include "host/wave/storage.hpp"

namespace kiln::wave {

/// The pressure at two times, the absorbing layers' memory, and the model, on one engine. In a
/// team, each member has one slab of it.
class Wavefield {
 public:
  /// `frequency` tunes the CPML.
  Wavefield(Engine& engine, const Medium& medium, const Storage& storage, double time_step,
            double frequency, Team& team);

  const Layout& layout() const { return step_.layout; }
  const float* pressure() const { return step_.pressure; }
  const Step& fields() const { return step_; }

  void set_at_rest();
  void step();
  void inject(const Injection& injection, const float* amplitudes);

  /// The floats that save() writes to the engine's memory.
  static std::int64_t state_size(const Storage& storage);
  void save(float* copy);
  void restore(const float* copy);
  void state(Archive& archive);

 private:
  struct Layer {
    CpmlFace* face;
    std::array<Buffer<float>, 2> psi;  ///< The current one first.
    Buffer<float> zeta;
  };

  void set_up_model(const Medium& medium, double time_step);
  void set_up_boundaries(const Medium& medium, double time_step, double frequency);
  const float* upload_profile(const std::vector<float>& profile);
  NodeBox choose_core() const;

  void step_in_place();
  void step_slab();
  void begin_two_steps();
  void finish_two_steps();
  void move_on(bool in_place);
  void point_step_at_fields();
  /// The fields that make up the state, for a caller that may change them.
  std::vector<Buffer<float>*> changing_fields();

  Engine& engine_;
  Team& team_;
  Storage storage_;
  Step step_;
  /// Now and before, and for two steps in a pass the next two.
  std::vector<Buffer<float>> pressures_;
  Buffer<float> courant_squared_;
  std::vector<Layer> layers_;
  std::vector<Buffer<float>> profiles_;
  std::array<std::unique_ptr<Port>, 2> ports_;  ///< To the slabs above and below, if any.

  NodeBox core_{};           ///< Where two steps are taken in one pass.
  bool core_ahead_ = false;  ///< Whether the next pressure is already known there.
  NodeBox disturbed_{};      ///< The part of the core that injections since the last step bear on.
};

}  // namespace kiln::wave
