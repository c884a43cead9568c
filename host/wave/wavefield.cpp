#include "host/wave/wavefield.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "cuda/maths/wave_stencil.hpp"
#include "host/run/host_memory.hpp"
#include "host/wave/absorber.hpp"
#include "host/wave/boxes.hpp"

namespace kiln::wave {
namespace {

/// The model's planes that a slab's nodes read, packed as [z, y, x] but for repeated axes.
LargeVector<float> cut_out(GridModel& model, NodeRange planes) {
  const NodeRange kept =
      NodeRange{planes.begin - model.corner[2], planes.end - model.corner[2]}.within(
          {0, model.nodes[2]});
  const GridModel whole = model;
  model.corner[2] += kept.begin;
  model.nodes[2] = kept.size();
  PerAxis<int> lengths{};
  std::int64_t size = 1;
  for (int axis = 0; axis < 3; ++axis) {
    lengths[axis] = whole.strides[axis] == 0 ? 1 : model.nodes[axis];
    if (whole.strides[axis] != 0) model.strides[axis] = size;
    size *= lengths[axis];
  }
  LargeVector<float> values(size);
  auto value = values.begin();
  const auto [first_x, first_y, first_z] = model.corner;
  for (int z = 0; z < lengths[2]; ++z) {
    for (int y = 0; y < lengths[1]; ++y) {
      for (int x = 0; x < lengths[0]; ++x)
        *value++ = whole.velocity_at({first_x + x, first_y + y, first_z + z});
    }
  }
  return values;
}

}  // namespace

Wavefield::Wavefield(Engine& engine, const Medium& medium, const Storage& storage, double time_step,
                     double frequency, Team& team)
    : engine_(engine),
      team_(team),
      storage_(storage),
      step_{.radius = medium.grid.radius(),
            .nodes = medium.grid.padded_nodes(),
            .free_surface = medium.grid.free_surface,
            .layout = storage.field},
      courant_squared_(engine.memory(), storage.field.size) {
  set_up_boundaries(medium, time_step, frequency);
  if (storage.two_steps) core_ = choose_core();
  pressures_.resize(volume(core_) > 0 ? 4 : 2);
  for (Buffer<float>& pressure : pressures_) pressure = {engine.memory(), storage.field.size};
  set_up_model(medium, time_step);
  point_step_at_fields();

  const std::int64_t halo_size = max_radius * layout().plane;
  if (team.member > 0) ports_[0] = engine.make_port(halo_size);
  if (team.member < team.size - 1) ports_[1] = engine.make_port(halo_size);
}

// The velocities pass through a pressure field, so that they need no memory of their own.
void Wavefield::set_up_model(const Medium& medium, double time_step) {
  GridModel model = medium.model.on(medium.grid, time_step);
  for (int axis = 0; axis < 3; ++axis) {
    step_.model[axis] =
        NodeRange{model.corner[axis], model.corner[axis] + model.nodes[axis]}.within(
            storage_.own[axis]);
  }
  if (team_.size > 1) {
    pressures_[0].assign(engine_.memory(), cut_out(model, storage_.own[2]));
  } else {
    pressures_[0].assign(engine_.memory(), medium.model.velocity);
  }
  model.velocity = pressures_[0].data();
  engine_.fill_courant(model, storage_.own, layout(), courant_squared_.data());
  pressures_[0].clear();
  step_.courant_squared = courant_squared_.data();
}

void Wavefield::set_up_boundaries(const Medium& medium, double time_step, double frequency) {
  const Grid& grid = medium.grid;
  Memory& memory = engine_.memory();
  const auto decay = decay_profiles(medium, time_step);
  for (int axis = 0; axis < 3; ++axis) {
    step_.axis_scale[axis] =
        static_cast<float>(std::pow(grid.smallest_spacing() / grid.spacing[axis], 2));
    if (grid.sponge) step_.decay[axis] = upload_profile(decay[axis]);
    for (int side = 0; side < 2; ++side) {
      const auto& [range, layer] = storage_.layers[axis][side];
      if (range.size() == 0) continue;
      const CpmlProfile profile = cpml_profile(medium, axis, side, time_step, frequency);
      CpmlFace& face = step_.faces[axis][side];
      face = {.slab = range,
              .layout = layer,
              .psi_gain = upload_profile(profile.psi_gain),
              .psi_keep = upload_profile(profile.psi_keep),
              .zeta_gain = upload_profile(profile.zeta_gain),
              .zeta_keep = upload_profile(profile.zeta_keep)};
      layers_.push_back({&face,
                         {Buffer<float>(memory, layer.size), Buffer<float>(memory, layer.size)},
                         Buffer<float>(memory, layer.size)});
    }
  }
}

// Engines step whole vectors, and so read a little beyond both ends of a profile.
const float* Wavefield::upload_profile(const std::vector<float>& profile) {
  constexpr std::size_t margin = 16;
  std::vector<float> padded(profile.size() + 2 * margin);
  std::ranges::copy(profile, padded.begin() + margin);
  return profiles_.emplace_back(engine_.memory(), std::span<const float>(padded)).data() + margin;
}

NodeBox Wavefield::choose_core() const {
  NodeBox core = storage_.interior();
  for (int axis = 0; axis < 3; ++axis) {
    const int clearance = axis == 0 ? storage_.lanes : step_.radius;
    if (core[axis].begin > 0) core[axis].begin += clearance;
    if (core[axis].end < step_.nodes[axis]) core[axis].end -= clearance;
  }
  // Single steps write a free surface's mirror image, which the core must not read either.
  if (step_.free_surface) core[2].begin = 2 * max_radius;
  return volume(core) > 0 ? engine_.fit_two_steps(step_, core) : NodeBox{};
}

/// A pass over the core takes this step and the next there, and the shell around it takes single
/// steps. Whatever is injected in between is then made good by stepping its surroundings again.
void Wavefield::step() {
  // The sources of the last step are a good guess at those of this one.
  const bool pass_pays = 4 * volume(disturbed_) < volume(core_);
  if (team_.size > 1) {
    step_slab();
  } else if (core_ahead_) {
    finish_two_steps();
  } else if (pass_pays) {
    begin_two_steps();
  } else {
    step_in_place();
  }
  disturbed_ = {};
}

void Wavefield::step_in_place() {
  engine_.step(step_, {&storage_.own, 1});
  move_on(true);
}

void Wavefield::begin_two_steps() {
  step_.next = pressures_[2].data();
  engine_.step_twice(step_, core_, pressures_[3].data(), shell(storage_.own, core_));
  move_on(false);
  core_ahead_ = true;
}

void Wavefield::finish_two_steps() {
  std::vector<NodeBox> boxes = shell(storage_.own, core_);
  if (volume(disturbed_) > 0) boxes.push_back(disturbed_);
  step_.next = pressures_[2].data();
  engine_.step(step_, boxes);
  move_on(false);
  core_ahead_ = false;
}

/// The planes that the neighbours need come first, and travel while the others are computed.
void Wavefield::step_slab() {
  const NodeRange planes = storage_.own[2];
  NodeBox middle = storage_.own;
  middle[2] = {planes.begin + (ports_[0] ? max_radius : 0),
               planes.end - (ports_[1] ? max_radius : 0)};
  engine_.step(step_, shell(storage_.own, middle));
  const auto plane = [&](int z) { return step_.next + storage_.plane_start(z); };
  if (ports_[0]) ports_[0]->open(plane(planes.begin), plane(planes.begin - max_radius));
  if (ports_[1]) ports_[1]->open(plane(planes.end - max_radius), plane(planes.end));
  if (volume(middle) > 0) engine_.step(step_, {&middle, 1});

  const auto on_host = [&](int side) {
    return ports_[side] ? ports_[side]->on_host() : Team::Trade{};
  };
  team_.trade({on_host(0), on_host(1)});
  for (const auto& port : ports_) {
    if (port) port->close();
  }
  move_on(true);
}

void Wavefield::move_on(bool in_place) {
  if (!in_place) {
    std::swap(pressures_[1], pressures_[2]);
    std::swap(pressures_[2], pressures_[3]);
  }
  std::swap(pressures_[0], pressures_[1]);
  for (Layer& layer : layers_) std::swap(layer.psi[0], layer.psi[1]);
  point_step_at_fields();
}

void Wavefield::point_step_at_fields() {
  step_.pressure = pressures_[0].data();
  step_.before = step_.next = pressures_[1].data();
  for (const Layer& layer : layers_) {
    layer.face->psi = layer.psi[0].data();
    layer.face->next_psi = layer.psi[1].data();
    layer.face->zeta = layer.zeta.data();
  }
}

void Wavefield::inject(const Injection& injection, const float* amplitudes) {
  if (injection.node_count == 0) return;
  engine_.inject(injection, amplitudes, pressures_[0].data());
  NodeBox reach = injection.bounds;
  for (NodeRange& range : reach) range = range.widened(step_.radius);
  reach[0] = {reach[0].begin / storage_.lanes * storage_.lanes,
              round_up(reach[0].end, storage_.lanes)};
  disturbed_ = volume(disturbed_) > 0 ? core_ : intersection(reach, core_);
}

std::vector<Buffer<float>*> Wavefield::changing_fields() {
  core_ahead_ = false;
  std::vector<Buffer<float>*> fields{&pressures_.front(), &pressures_[1]};
  for (Layer& layer : layers_) fields.insert(fields.end(), {&layer.psi.front(), &layer.zeta});
  return fields;
}

void Wavefield::set_at_rest() {
  for (Buffer<float>* field : changing_fields()) field->clear();
}

std::int64_t Wavefield::state_size(const Storage& storage) {
  return 2 * (storage.field.size + storage.layer_size());
}

void Wavefield::save(float* copy) {
  for (const Buffer<float>* field : changing_fields()) {
    engine_.copy(copy, field->data(), field->size());
    copy += field->size();
  }
}

void Wavefield::restore(const float* copy) {
  for (const Buffer<float>* field : changing_fields()) {
    engine_.copy(field->data(), copy, field->size());
    copy += field->size();
  }
}

void Wavefield::state(Archive& archive) {
  for (Buffer<float>* field : changing_fields())
    archive_memory(archive, engine_.memory(), field->data(), field->bytes());
}

}  // namespace kiln::wave
