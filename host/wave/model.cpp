#include "host/wave/model.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>

#include "host/core/parallel.hpp"
#include "host/io/array.hpp"
#include "host/io/segy.hpp"
#include "host/wave/model_array.hpp"

namespace kiln::wave {
namespace {

// Any velocity lies between these. Bytes in the wrong order nearly always fall outside.
constexpr float least_velocity = 1e-6F;
constexpr float greatest_velocity = 1e9F;

bool is_velocity(double value) { return value >= least_velocity && value <= greatest_velocity; }

float read_velocity(const Setting& setting) {
  if (!is_velocity(setting.positive())) {
    setting.refuse("a velocity must be from {:g} to {:g} m/s", least_velocity, greatest_velocity);
  }
  return static_cast<float>(setting.number());
}

/// A node on a layer's top belongs to that layer.
Model read_layers(const Setting& setting, const Grid& grid) {
  Model model{.velocity = LargeVector<float>(grid.nodes[2]), .strides = {0, 0, 1}};
  const auto layers = setting.items();
  if (layers.empty())
    setting.refuse("must list at least one layer: [{{ top = 0.0, value = 1500.0 }}]");
  double previous = -std::numeric_limits<double>::infinity();
  for (const Setting& layer : layers) {
    const double top = grid.in_cells(layer.keys({"top", "value"})["top"].number(), 2);
    if (std::isinf(previous) && top > 0) {
      layer["top"].refuse("the first layer must start at or above the model's top, z = {}",
                          grid.origin[2]);
    }
    if (top <= previous) layer["top"].refuse("layers must be listed from the top down");
    const auto first =
        static_cast<std::ptrdiff_t>(std::clamp<double>(std::ceil(top), 0, grid.nodes[2]));
    std::fill(model.velocity.begin() + first, model.velocity.end(), read_velocity(layer["value"]));
    previous = top;
  }
  return model;
}

PerAxis<int> settle_nodes(const ModelFile& file, const std::optional<PerAxis<int>>& nodes,
                          const Setting& config) {
  const Setting setting = config["grid"]["nodes"];
  PerAxis<int> settled = nodes.value_or(PerAxis<int>{});
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t length = file.lengths[axis];
    if (length > max_axis_nodes)
      config["model"]["velocity"].refuse("an axis may have at most {} nodes", max_axis_nodes);
    if (!nodes && length == 0) {
      setting.refuse("give [nx, ny, nz], since the velocity file has no {} axis",
                     axis_letters[axis]);
    }
    if (nodes && length != 0 && length != settled[axis]) {
      setting.refuse("the velocity file has {} nodes along {}; check these, and the file's axes",
                     length, axis_letters[axis]);
    }
    if (length != 0) settled[axis] = static_cast<int>(length);
  }
  return settled;
}

/// Scales the values and finds their range. Returns whether they all are velocities.
KILN_VECTORISED bool survey_block(std::span<float> values, float scale, float& lowest,
                                  float& highest) {
  float low = greatest_velocity;
  float high = 0;
  int others = 0;
  const std::size_t count = values.size();
#pragma omp simd reduction(min : low) reduction(max : high) reduction(+ : others)
  for (std::size_t i = 0; i < count; ++i) {
    const float value = values[i] *= scale;
    low = value < low ? value : low;
    high = value > high ? value : high;
    others += std::isnan(value) ? 1 : 0;
  }
  lowest = low;
  highest = high;
  return others == 0 && is_velocity(low) && is_velocity(high);
}

bool find_range(Model& model, float scale) {
  constexpr std::int64_t block = 1 << 18;
  std::mutex mutex;
  bool valid = true;
  model.lowest = greatest_velocity;
  parallel_for(std::ssize(model.velocity), block, [&](std::int64_t begin, std::int64_t end) {
    float lowest = 0;
    float highest = 0;
    const bool block_valid =
        survey_block(std::span(model.velocity).subspan(begin, end - begin), scale, lowest, highest);
    const std::scoped_lock lock(mutex);
    valid = valid && block_valid;
    model.lowest = std::min(model.lowest, lowest);
    model.highest = std::max(model.highest, highest);
  });
  return valid;
}

[[noreturn]] void refuse_values(const Setting& input, const ModelFile& file) {
  const auto& values = file.model.velocity;
  const auto bad = std::ranges::find_if_not(values, is_velocity);
  PerAxis<std::int64_t> node{};
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t stride = file.model.strides[axis];
    if (stride != 0) node[axis] = (bad - values.begin()) / stride % file.lengths[axis];
  }
  input.refuse(
      "the velocity at node (x {}, y {}, z {}) is {}, but must be positive and finite, from {:g} "
      "to {:g} m/s{}",
      node[0], node[1], node[2], std::isnan(*bad) ? "NaN" : fmt::format("{:g}", *bad),
      least_velocity, greatest_velocity,
      file.raw ? ". Check the byte order and type: dtype is \"<f4\" for little-endian, \">f4\" for "
                 "big-endian"
               : "");
}

Medium read_file_medium(const Setting& config, const std::optional<PerAxis<int>>& nodes) {
  const Setting input = config["model"]["velocity"];
  auto [file, spacing] = segy::has_segy_extension(file_setting(input).input_file())
                             ? ArrayModel{read_segy_model(input, nodes)}
                             : read_array_model(input);
  const double scale = input.is_table() ? input["scale"].otherwise(1.0).positive() : 1;
  const Grid grid = read_grid(config, settle_nodes(file, nodes, config));
  for (int axis = 0; axis < 3; ++axis) {
    if (spacing[axis] == 0 || std::abs(spacing[axis] / grid.spacing[axis] - 1) < 0.01) continue;
    config["grid"]["spacing"].refuse(
        "the velocity file's coordinates are {:g} m apart along {}. To pass over them, give the "
        "file flip = \"\"",
        spacing[axis], axis_letters[axis]);
  }
  if (!find_range(file.model, static_cast<float>(scale))) refuse_values(input, file);
  return {grid, std::move(file.model)};
}

}  // namespace

GridModel Model::on(const Grid& grid, double time_step) const {
  return {velocity.data(), strides, grid.nodes, grid.corner(),
          static_cast<float>(time_step / grid.smallest_spacing())};
}

Medium read_medium(const Setting& config) {
  const Setting velocity = config["model"].keys({"velocity"})["velocity"];
  if (!velocity.given()) velocity.refuse("give a number in m/s, a file, or {{ layers = [...] }}");
  if (velocity.is_table()) velocity.keys(ArrayInput::keys({"axes", "flip", "scale", "layers"}));
  const bool layered = velocity.is_table() && velocity["layers"].given();
  const auto nodes = read_nodes(config);
  if (velocity.is_text() || (velocity.is_table() && !layered))
    return read_file_medium(config, nodes);

  if (!nodes) config["grid"]["nodes"].refuse("give [nx, ny, nz]");
  Medium medium{read_grid(config, *nodes)};
  if (layered) {
    medium.model = read_layers(velocity["layers"], medium.grid);
  } else {
    medium.model.velocity.push_back(read_velocity(velocity));
  }
  find_range(medium.model, 1);
  return medium;
}

}  // namespace kiln::wave
