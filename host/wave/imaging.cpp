#include "host/wave/imaging.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/text.hpp"
#include "host/io/array.hpp"

namespace kiln::wave {
namespace {

/// They broadcast to [shot, receiver, time] as in NumPy.
Weights read_weights(const Setting& input, const Observed& observed, std::int64_t samples) {
  if (!input.given()) return {};
  if (!input.is_table() && !input.is_text())
    input.refuse("must name a file with an array of weights");
  if (input.is_table()) input.keys(ArrayInput::keys({}));
  const ArrayInput array(input);
  const Shape& shape = array.shape();
  const Shape full{observed.shots, observed.receivers, samples};
  Weights weights;
  bool fits = shape.size() <= full.size();
  for (std::size_t i = 0; fits && i < shape.size(); ++i) {
    const std::size_t axis = full.size() - shape.size() + i;
    if (shape[i] == 1) continue;
    fits = shape[i] == full[axis] || (axis == 2 && shape[i] == observed.samples);
    weights.strides[axis] = array.strides()[i];
  }
  if (!fits) {
    input.refuse(
        "the array's shape is {}, which does not broadcast to the {} of shot, receiver and time",
        format_shape(shape), format_shape(full));
  }
  weights.values = array.read<float>();
  const auto bad =
      std::ranges::find_if_not(weights.values, [](float value) { return std::isfinite(value); });
  if (bad != weights.values.end())
    input.refuse("the array holds {}; a weight of 0 leaves a sample out", *bad);
  return weights;
}

std::string format_position(const Position& position) {
  return fmt::format("({:.12g}, {:.12g}, {:.12g})", position[0], position[1], position[2]);
}

}  // namespace

Purpose read_purpose(const Setting& config) {
  const std::string task =
      config["task"].otherwise("forward").choice({"forward", "gradient", "migrate"});
  if (task == "forward") return Purpose::forward;
  return task == "gradient" ? Purpose::gradient : Purpose::migrate;
}

Imaging read_imaging(const Setting& config, Purpose purpose, const Observed& observed,
                     std::int64_t samples) {
  const Setting table =
      config["imaging"].keys({"forward_field", "subtract_modelled", "compensate", "filter"});
  return {read_weights(config["observed"]["weights"], observed, samples),
          purpose == Purpose::gradient || table["subtract_modelled"].otherwise(false).flag(),
          table["forward_field"].otherwise("auto").choice({"auto", "store", "recompute"})};
}

void check_geometry(const Setting& config, const Survey& survey, const Observed& observed,
                    const Grid& grid) {
  const Setting sources = config["source"]["positions"];
  const Setting receivers = config["receivers"]["positions"];
  const std::string file = observed.path.filename().string();
  const auto require_count = [&](const Setting& key, std::int64_t ours, std::int64_t theirs,
                                 const char* noun) {
    if (ours != theirs)
      key.refuse("the config gives {}, but {} has {}", format_count(ours, noun), file, theirs);
  };
  require_count(sources, survey.shots, observed.shots, "shot");
  // SEG-Y has room for one position, the mean of a shot's sources.
  if (observed.sources > 1)
    require_count(sources, survey.sources_per_shot(), observed.sources, "simultaneous source");
  require_count(receivers, survey.receivers_per_shot(), observed.receivers, "receiver");

  for (std::int64_t shot = 0; shot < survey.shots; ++shot) {
    const auto require_same = [&](const Setting& key, const char* noun,
                                  const std::vector<Position>& ours,
                                  const std::vector<Position>& all_theirs, bool may_be_dead) {
      for (std::size_t i = 0; i < ours.size(); ++i) {
        const Position& theirs = all_theirs[shot * ours.size() + i];
        const auto close = [&](int axis) {
          return std::abs(ours[i][axis] - theirs[axis]) <=
                 observed.rounding[axis] + 1e-3 * grid.spacing[axis];
        };
        if (close(0) && close(1) && close(2)) continue;
        if (may_be_dead && observed.is_dead(shot, static_cast<std::int64_t>(i))) continue;
        key.refuse(
            "{} {} of shot {} is at {}, but {} has it at {}. positions = \"observed\" takes the "
            "file's",
            noun, i, shot, format_position(ours[i]), file, format_position(theirs));
      }
    };
    require_same(sources, "source",
                 observed.sources > 1 ? survey.source_positions : std::vector{survey.centre(shot)},
                 observed.source_positions, false);
    require_same(receivers, "receiver", survey.receivers(shot), observed.receiver_positions, true);
  }
}

}  // namespace kiln::wave
