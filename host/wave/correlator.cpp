#include "host/wave/correlator.hpp"

#include <algorithm>

#include "host/core/parallel.hpp"
#include "host/run/host_memory.hpp"
#include "host/wave/absorber.hpp"
#include "host/wave/boxes.hpp"

namespace kiln::wave {

Correlator::Correlator(Engine& engine, const Settings& settings, const Storage& storage)
    : engine_(engine), settings_(settings), storage_(storage) {
  const auto make = [&](const Layout& layout) {
    return buffers_.emplace_back(engine.memory(), layout.size).data();
  };
  correlation_.sum = make(storage.field);
  if (settings.purpose == Purpose::migrate) {
    correlation_.illumination = make(storage.field);
    return;
  }
  layers_ = shell(storage.own, storage.interior());
  for (int axis = 0; axis < 3; ++axis) {
    for (int side = 0; side < 2; ++side) {
      const auto& [range, layout] = storage.layers[axis][side];
      if (range.size() > 0) correlation_.memories[axis][side] = make(layout);
    }
  }
}

double Correlator::engine_bytes(const Settings& settings, const Storage& storage) {
  const bool migrating = settings.purpose == Purpose::migrate;
  return static_cast<double>(storage.field.size +
                             (migrating ? storage.field.size : storage.layer_size())) *
         sizeof(float);
}

double Correlator::host_bytes(const Settings& settings, const Storage& storage) {
  const double volumes = settings.purpose == Purpose::migrate ? 3 : 2;
  return static_cast<double>(storage.field.size) * sizeof(float) +
         volumes * static_cast<double>(volume(box_of(settings.medium.grid.nodes))) * sizeof(double);
}

void Correlator::clear() {
  for (Buffer<float>& buffer : buffers_) buffer.clear();
}

void Correlator::add(const Wavefield& adjoint, const float* forward) {
  correlation_.forward = forward;
  engine_.correlate(adjoint.fields(), correlation_,
                    forward != nullptr ? std::span(&storage_.own, 1) : std::span(layers_));
}

void Correlator::write(Sink& sink, double forward_scale, double adjoint_scale, int stride) const {
  const double scale = forward_scale * adjoint_scale * stride;
  if (settings_.purpose == Purpose::gradient) return sink.add("/gradient", gradient(scale));
  sink.add("/correlation", on_model(buffers_[0], scale));
  sink.add("/illumination",
           on_model(buffers_[1], forward_scale * forward_scale * stride * settings_.timing.step));
}

LargeVector<float> Correlator::download(const Buffer<float>& sums) const {
  LargeVector<float> values(sums.size());
  engine_.memory().download(values.data(), sums.data(), sums.bytes());
  return values;
}

/// An absorbing layer copies the velocity of the model's nearest node, which so gets its share too.
LargeVector<double> Correlator::gradient(double scale) const {
  const Medium& medium = settings_.medium;
  const GridModel model = medium.model.on(medium.grid, settings_.timing.step);
  const PerAxis<int> padded = medium.grid.padded_nodes();
  const PerAxis<std::vector<float>> decay = decay_profiles(medium, settings_.timing.step);
  const auto nearest = [&](int axis, int node) {
    return std::clamp(node - model.corner[axis], 0, model.nodes[axis] - 1);
  };

  const LargeVector<float> sums = download(buffers_[0]);
  const std::int64_t row_size = model.nodes[0];
  LargeVector<double> values(volume(box_of(model.nodes)));
  parallel_for(model.nodes[2], 1, [&](std::int64_t plane, std::int64_t) {
    double* rows = values.data() + plane * model.nodes[1] * row_size;
    std::fill_n(rows, model.nodes[1] * row_size, 0);
    for (int z = 0; z < padded[2]; ++z) {
      for (int y = 0; y < padded[1] && nearest(2, z) == plane; ++y) {
        double* row = rows + nearest(1, y) * row_size;
        for (int x = 0; x < padded[0]; ++x) {
          const double velocity = model.velocity_at({x, y, z});
          const double courant = velocity * model.step_over_spacing;
          row[nearest(0, x)] +=
              2 * scale * sums[storage_.field.index(x, y, z)] /
              (velocity * courant * courant * decay[0][x] * decay[1][y] * decay[2][z]);
        }
      }
    }
  });
  return values;
}

LargeVector<double> Correlator::on_model(const Buffer<float>& sums, double scale) const {
  const Grid& grid = settings_.medium.grid;
  const PerAxis<int> corner = grid.corner();
  const LargeVector<float> all = download(sums);
  LargeVector<double> values(volume(box_of(grid.nodes)));
  parallel_for(grid.nodes[2], 1, [&](std::int64_t z, std::int64_t) {
    for (int y = 0; y < grid.nodes[1]; ++y) {
      const float* row =
          &all[storage_.field.index(corner[0], corner[1] + y, corner[2] + static_cast<int>(z))];
      std::transform(row, row + grid.nodes[0], &values[(z * grid.nodes[1] + y) * grid.nodes[0]],
                     [&](float sum) { return scale * sum; });
    }
  });
  return values;
}

void Correlator::state(Archive& archive) {
  for (const Buffer<float>& buffer : buffers_)
    archive_memory(archive, engine_.memory(), buffer.data(), buffer.bytes());
}

}  // namespace kiln::wave
