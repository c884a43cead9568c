#include "host/wave/wavefield.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/run/host_memory.hpp"
#include "host/wave/absorber.hpp"

namespace kiln::wave {

Wavefield::Wavefield(Engine& engine, const Medium& medium, const Storage& storage, double time_step,
                     double frequency)
    : engine_(engine),
      step_{.radius = medium.grid.radius(),
            .nodes = medium.grid.padded_nodes(),
            .free_surface = medium.grid.free_surface,
            .layout = storage.field},
      pressure_{Buffer<float>(engine.memory(), storage.field.size),
                Buffer<float>(engine.memory(), storage.field.size)},
      courant_squared_(engine.memory(), storage.field.size) {
  const Grid& grid = medium.grid;
  Memory& memory = engine.memory();

  // The velocities pass through a pressure field, so that they need no memory of their own.
  GridModel model = medium.model.on(grid, time_step);
  pressure_[0].assign(memory, medium.model.velocity);
  model.velocity = pressure_[0].data();
  engine.fill_courant(model, step_.nodes, layout(), courant_squared_.data());
  pressure_[0].clear();
  step_.courant_squared = courant_squared_.data();

  for (int axis = 0; axis < 3; ++axis) {
    step_.axis_scale[axis] =
        static_cast<float>(std::pow(grid.smallest_spacing() / grid.spacing[axis], 2));
    if (grid.sponge) step_.decay[axis] = upload_profile(sponge_profile(medium, axis, time_step));
    for (int side = 0; side < 2; ++side) {
      const auto& [range, slab] = storage.slabs[axis][side];
      if (range.size() == 0) continue;
      const CpmlProfile profile = cpml_profile(medium, axis, side, time_step, frequency);
      CpmlFace& face = step_.faces[axis][side];
      face = {.slab = range,
              .layout = slab,
              .psi_gain = upload_profile(profile.psi_gain),
              .psi_keep = upload_profile(profile.psi_keep),
              .zeta_gain = upload_profile(profile.zeta_gain),
              .zeta_keep = upload_profile(profile.zeta_keep)};
      slabs_.push_back({&face,
                        {Buffer<float>(memory, slab.size), Buffer<float>(memory, slab.size)},
                        Buffer<float>(memory, slab.size)});
    }
  }
  point_step_at_fields();
}

// Engines step whole vectors, and so read a little beyond both ends of a profile.
const float* Wavefield::upload_profile(const std::vector<float>& profile) {
  constexpr std::size_t margin = 16;
  std::vector<float> padded(profile.size() + 2 * margin);
  std::ranges::copy(profile, padded.begin() + margin);
  return profiles_.emplace_back(engine_.memory(), std::span<const float>(padded)).data() + margin;
}

void Wavefield::point_step_at_fields() {
  step_.pressure = pressure_[0].data();
  step_.next = pressure_[1].data();
  for (const Slab& slab : slabs_) {
    slab.face->psi = slab.psi[0].data();
    slab.face->next_psi = slab.psi[1].data();
    slab.face->zeta = slab.zeta.data();
  }
}

std::vector<Buffer<float>*> Wavefield::changing_fields() {
  std::vector<Buffer<float>*> fields{&pressure_.front(), &pressure_.back()};
  for (Slab& slab : slabs_) fields.insert(fields.end(), {&slab.psi.front(), &slab.zeta});
  return fields;
}

void Wavefield::set_at_rest() {
  for (Buffer<float>* field : changing_fields()) field->clear();
}

void Wavefield::step_planes(NodeRange planes) { engine_.step(step_, planes); }

void Wavefield::finish_step() {
  std::swap(pressure_[0], pressure_[1]);
  for (Slab& slab : slabs_) std::swap(slab.psi[0], slab.psi[1]);
  point_step_at_fields();
}

void Wavefield::step() {
  step_planes({0, step_.nodes[2]});
  finish_step();
}

void Wavefield::state(Archive& archive) {
  for (Buffer<float>* field : changing_fields())
    archive_memory(archive, engine_.memory(), field->data(), field->bytes());
}

}  // namespace kiln::wave
