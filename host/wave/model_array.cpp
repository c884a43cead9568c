#include "host/wave/model_array.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/parallel.hpp"
#include "host/core/text.hpp"
#include "host/io/array.hpp"
#include "host/io/heading.hpp"

namespace kiln::wave {
namespace {

/// The axis that each letter names, if they are all different.
std::optional<std::vector<int>> parse_axes(const std::string& letters) {
  std::vector<int> axes;
  for (const char letter : lower_case(letters)) {
    const int axis = letter - 'x';
    if (axis < 0 || axis > 2 || std::ranges::count(axes, axis) > 0) return std::nullopt;
    axes.push_back(axis);
  }
  return axes;
}

/// The letters that the file's names imply. A volume is "zyx" if no name speaks against that.
std::string implied_letters(const std::vector<ArrayAxis>& axes, bool raw) {
  std::string letters;
  for (const ArrayAxis& axis : axes) {
    const auto direction = direction_of(axis.name);
    // One letter may stand for anything, such as a count.
    const bool named = direction && (direction->doubt == 0 || axis.name.size() > 1);
    letters += named ? axis_letters[direction->axis] : axis.positive.empty() ? '?' : 'z';
  }
  if (letters.size() != 3 || raw) return letters;
  constexpr std::string_view usual = "zyx";
  if (std::ranges::equal(letters, usual, [](char a, char b) { return a == '?' || a == b; })) {
    return std::string(usual);
  }
  if (const auto unknown = letters.find('?'); unknown != std::string::npos) {
    const char rest = usual[usual.find_first_not_of(letters)];
    letters[unknown] = rest;
  }
  return letters;
}

std::vector<int> read_axes(const Setting& input, const ArrayInput& array,
                           const std::vector<ArrayAxis>& described) {
  const std::size_t rank = described.size();
  std::string letters = implied_letters(described, array.is_raw());
  if (input.is_table() && (input["axes"].given() || parse_axes(letters))) {
    letters = input["axes"].otherwise(letters).text();
  }
  const auto axes = parse_axes(letters);
  if (axes && axes->size() == rank && rank > 0) return *axes;
  std::vector<std::string> names;
  for (const ArrayAxis& axis : described) {
    if (!axis.name.empty()) names.push_back(axis.name);
  }
  input.refuse(
      "the array's shape is {}{}, so it needs axes: one of x, y and z for each, slowest first, "
      "as in {{ file = ..., axes = \"{}\" }}",
      format_shape(array.shape()), names.empty() ? "" : " (" + join(names, ", ") + ")",
      rank == 2 ? "xz" : std::string("zyx").substr(0, rank));
}

/// From one node to the next, in the coordinates' own units. Zero if there are none.
double coordinate_step(const Setting& input, const ArrayAxis& axis) {
  const std::vector<double>& at = axis.coordinates;
  if (at.size() < 2) return 0;
  const double step = (at.back() - at.front()) / static_cast<double>(at.size() - 1);
  for (std::size_t i = 0; i < at.size(); ++i) {
    // Map coordinates in float32 are rounded to as much as half a metre.
    const double allowed = 0.05 * std::abs(step) + 1e-7 * std::abs(at[i]);
    if (std::abs(at[i] - at[0] - step * static_cast<double>(i)) <= allowed) continue;
    input.refuse(
        "the file's {} coordinates are not evenly spaced. Resample it, or pass over its "
        "coordinates with flip = \"\"",
        axis.name);
  }
  return step;
}

/// Whether the file holds the axis from its far end. Kiln's z is depth, but a file's may be height.
bool runs_backwards(const Setting& input, const ArrayAxis& axis, int index, double step) {
  if (index != 2 || step == 0) return step < 0;
  const auto direction = direction_of(axis.name);
  if (axis.positive == "up" || (direction && direction->upward)) return step > 0;
  if (axis.positive == "down" || (direction && direction->doubt > 1)) return step < 0;
  if (step > 0 && axis.coordinates.back() > 0) return false;
  input.refuse(
      "the file's {} runs from {:g} to {:g}, which may be depth or height. Write {{ file = ..., "
      "flip = \"z\" }} if its first value is the bottom, or flip = \"\" if it is the top",
      axis.name, axis.coordinates.front(), axis.coordinates.back());
}

void reverse_axis(ModelFile& file, int axis) {
  constexpr std::int64_t block = 1 << 16;
  const std::int64_t stride = file.model.strides[axis];
  const std::int64_t length = file.lengths[axis];
  float* values = file.model.velocity.data();
  if (length == 0) return;
  const std::int64_t rows = std::ssize(file.model.velocity) / stride;
  parallel_for(rows, 1 + block / stride, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t row = begin; row < end; ++row) {
      const std::int64_t mirror = row + length - 1 - 2 * (row % length);
      if (row < mirror)
        std::swap_ranges(values + row * stride, values + (row + 1) * stride,
                         values + mirror * stride);
    }
  });
}

}  // namespace

ArrayModel read_array_model(const Setting& input) {
  const ArrayInput array(input);
  const auto unit = unit_of(array.units(), Quantity::length);
  if (unit && unit->size != 1 && !(input.is_table() && input["scale"].given())) {
    input.refuse(
        "the file's velocities are in {}. Write {{ file = ..., scale = {:g} }} to turn them into "
        "m/s",
        array.units(), unit->size);
  }
  const auto described = array.axes();
  const auto axes = read_axes(input, array, described);
  const bool told = input.is_table() && input["flip"].given();
  auto flipped = parse_axes(told ? input["flip"].text() : "");
  if (!flipped) input["flip"].refuse("must list the axes to reverse, such as \"z\", or be \"\"");

  ArrayModel model{{.raw = array.is_raw()}};
  for (std::size_t i = 0; i < axes.size(); ++i) {
    model.file.lengths[axes[i]] = array.shape()[i];
    model.file.model.strides[axes[i]] = array.strides()[i];
    const double step = told ? 0 : coordinate_step(input, described[i]);
    if (runs_backwards(input, described[i], axes[i], step)) flipped->push_back(axes[i]);
    // Without units, a step of 1 numbers the nodes, and so may any under a name such as "inline".
    if (const auto length = unit_of(described[i].units, Quantity::length)) {
      model.spacing[axes[i]] = std::abs(step) * length->size;
    } else if (std::abs(step) != 1 && direction_of(described[i].name)) {
      model.spacing[axes[i]] = std::abs(step);
    }
  }
  model.file.model.velocity = array.read<float>();
  for (const int axis : *flipped) reverse_axis(model.file, axis);
  return model;
}

}  // namespace kiln::wave
